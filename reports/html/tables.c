/* The lists of texts and sites, which the rest of the page's data cites. */
#include "reports/html/data.h"
#include "reports/render/phrases.h"
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"

/* True if the key is new, and so takes the next index. */
static bool find_index(nt_map *indices, uint64_t key, size_t *count, size_t *index)
{
    uintptr_t known = (uintptr_t)nt_map_get(indices, key);
    *index = known ? known - 1 : (*count)++;
    if (!known)
        nt_map_put(indices, key, (void *)(uintptr_t)(*index + 1));
    return !known;
}

cJSON *nt_cite_text(nt_html_data *data, const char *text)
{
    if (!text)
        return cJSON_CreateNull();
    size_t index;
    if (find_index(&data->text_indices, nt_hash_text(0, text), &data->text_count, &index))
        nt_push(data->texts, nt_json_text(text));
    return cJSON_CreateNumber((double)index);
}

cJSON *nt_cite_site(nt_html_data *data, const nt_site *site)
{
    size_t index;
    if (find_index(&data->site_indices, (uintptr_t)site, &data->site_count, &index)) {
        const nt_frame *source = nt_site_source(site);
        cJSON *row = nt_push_list(data->sites);
        nt_push(row, nt_cite_text(data, nt_short_name(site->name).text));
        nt_push(row, nt_cite_text(data, site->module));
        nt_push(row, nt_cite_text(data, nt_say_place(site).text));
        nt_push(row, nt_cite_text(data, source ? source->text : NULL));
    }
    return cJSON_CreateNumber((double)index);
}
