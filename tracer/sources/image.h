/* The images in which code is given to the driver: fatbins, cubins and PTX text. */
#ifndef NT_IMAGE_H
#define NT_IMAGE_H

#include <stdbool.h>

/* Whether the image lies in the read-only memory of a loaded object. Calls the loader. */
bool nt_image_is_constant(const void *image);

/* What nvcc registers only points to the image. All else here wants the image itself. */
const void *nt_image_unwrap(const void *image);

/* A copy, from malloc, that has at least the image's PTX; or NULL if it has none. */
void *nt_image_copy(const void *image);

/* The image's PTX, from malloc, or NULL. Of several versions it is the newest. Calls the loader. */
char *nt_image_ptx(const void *image);

#endif
