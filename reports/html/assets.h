/* The page's styles and script, from reports/html/page. */
#ifndef NT_HTML_ASSETS_H
#define NT_HTML_ASSETS_H

extern const char nt_page_styles[], nt_page_script[];

#endif
