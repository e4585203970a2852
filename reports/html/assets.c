/* Embeds the page's styles and script. The script's files share one scope, in this order. */
#include "reports/html/assets.h"

#define PART(file) ".incbin \"reports/html/page/" file "\"\n"
#define EMBED(name, parts)                                                                         \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" parts ".byte 0\n.popsection\n")

EMBED(nt_page_styles, PART("page.css") PART("charts.css"));

/* clang-format off */
EMBED(nt_page_script,
      PART("elements.js")
      PART("data.js")
      PART("scales.js")
      PART("chart.js")
      PART("heatmap.js")
      PART("magnitudes.js")
      PART("operands.js")
      PART("chain.js")
      PART("answer.js")
      PART("ranges.js")
      PART("training.js")
      PART("ops.js")
      PART("coverage.js")
      PART("main.js"));
/* clang-format on */
