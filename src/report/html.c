#include "ciplan/report/html.h"

#include "ciplan/base/clock.h"
#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"

#include <math.h>

/* Blue, orange and grey stay apart for the colour-blind; cancelled work is striped as well. */
static const char *const STYLE[] = {
    ":root{color-scheme:light dark;--paper:#fff;--ink:#1c2127;--faint:#5b6470;--rule:#dde1e6;",
    "--before:#a7b0bb;--after:#2b6fd6;--critical:#e07b00;--queued:#cfd5dc;--good:#17753a;",
    "--warn:#8a5a00;--bad:#c42230}",
    "@media(prefers-color-scheme:dark){:root{--paper:#12161b;--ink:#e4e8ed;--faint:#9aa4b0;",
    "--rule:#2d343d;--before:#66707c;--after:#5b9bf5;--critical:#f5a13c;--queued:#424b56;",
    "--good:#55c47c;--warn:#e0b04a;--bad:#ff7b80}}",
    "*{box-sizing:border-box}",
    "body{margin:0;background:var(--paper);color:var(--ink);font:15px/1.45 system-ui,sans-serif;",
    "font-variant-numeric:tabular-nums;overflow-wrap:anywhere}",
    "main{max-width:64rem;margin:auto;padding:1.5rem}",
    "h1{font-size:1.4rem;line-height:1.3;margin:0 0 .8rem}",
    "h2{font-size:1.05rem;margin:1.6rem 0 .5rem}h3{font-size:.9rem;margin:.8rem 0 .3rem}",
    "p,ul{margin:.5rem 0}ul{padding-left:1.2rem}pre{overflow-x:auto}",
    "details{margin:1rem 0}summary{cursor:pointer;color:var(--faint)}",
    "table{display:block;overflow-x:auto;border-collapse:collapse;margin:1rem 0}",
    "th,td{padding:.2rem 1.4rem .2rem 0;text-align:left;border-bottom:1px solid var(--rule);",
    "overflow-wrap:normal}th{color:var(--faint);font-weight:400}",
    ".right{text-align:right;white-space:nowrap}.strong{font-weight:600}",
    ".faint{color:var(--faint)}.good{color:var(--good)}.warn{color:var(--warn)}",
    ".bad,li>.warn{font-weight:600}.bad{color:var(--bad)}",
    "i{display:block;background:var(--after);print-color-adjust:exact}",
    "i.before{background:var(--before)}i.queued{background:var(--queued)}",
    "i.work.critical{background:var(--critical)}i.failed{background:var(--bad)}",
    "i.failed.critical,i.cancelled.critical{outline:2px solid var(--critical)}",
    "i.cancelled{background:repeating-linear-gradient(135deg,var(--faint) 0 2px,#0000 2px 4px)}",
    ".legend{display:flex;flex-wrap:wrap;gap:0 1rem;font-size:.8rem;color:var(--faint)}",
    ".legend i{display:inline-block;width:1.1rem;height:.6rem;margin-right:.35rem}",
    ".pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(24rem,100%),1fr));",
    "gap:0 2.5rem}",
    ".name{line-height:1.2;padding:.1rem 0}",
    ".bars{display:grid;grid-template-columns:minmax(0,4fr) 3fr auto;gap:.25rem .6rem;",
    "align-items:center;font-size:.85rem}.bars i{height:.5rem}.bars i:only-child{height:.75rem}",
    ".columns{display:flex;gap:3px;height:7rem;border-bottom:1px solid var(--faint)}",
    ".columns div{flex:1;display:flex;align-items:flex-end}.columns i{flex:1}",
    ".trend{gap:0;height:6rem;border-top:1px dashed var(--rule)}.trend i{margin-right:12%}",
    ".trend .beyond{mask:repeating-linear-gradient(0deg,#000 0 6px,#0000 6px 8px)}",
    ".scale,.mark{font-size:.75rem;color:var(--faint)}.mark{color:var(--ink);padding:0 .3rem}",
    ".to-left{border-left:2px solid var(--critical)}",
    ".to-right{border-right:2px solid var(--critical);text-align:right}",
    ".axis{position:relative;height:1.3rem;font-size:.75rem;color:var(--faint)}",
    ".axis span{position:absolute;white-space:nowrap;padding-left:3px;",
    "border-left:1px solid var(--faint)}",
    ".timeline{display:grid;grid-template-columns:minmax(0,2fr) 5fr;gap:2px .6rem;",
    "align-items:center;font-size:.8rem}",
    ".lane{position:relative;height:.7rem}.lane i{position:absolute;height:100%;min-width:1px}",
    ".lane:hover{background:var(--rule)}.legs{padding:2px 0}.legs .lane{height:3px;margin:1px 0}",
    ".week{display:grid;grid-template-columns:auto repeat(24,1fr);gap:2px;max-width:44rem;",
    "font-size:.75rem;color:var(--faint)}.week b{background:var(--rule)}.week i{height:100%}",
    ".legs.many .lane{height:2px;margin:0}",
    ".edit{height:1rem;margin:2px 0}.edit .forecast,.edit .naive{transform:translateX(-50%)}",
    "i.forecast,.legend .forecast{width:3px}",
    "i.naive,.legend .naive{width:1px;background:var(--ink)}",
    "i.observed,.lane .observed,.legend .observed{width:.6rem;height:.6rem;border-radius:50%;",
    "background:var(--critical)}.edit .observed{margin:.2rem -.3rem}",
};

void html_begin(Page *page, const char *title)
{
    if (page->format != FORMAT_HTML) {
        return;
    }
    buffer_printf(&page->out,
                  "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<title>%s</title>\n<style>\n",
                  escape_html(page->out.arena, title));
    for (size_t i = 0; i < COUNT_OF(STYLE); i++) {
        buffer_printf(&page->out, "%s\n", STYLE[i]);
    }
    buffer_puts(&page->out, "</style>\n</head>\n<body>\n<main>\n");
}

void html_end(Page *page)
{
    if (page->format == FORMAT_HTML) {
        buffer_puts(&page->out, "</main>\n</body>\n</html>\n");
    }
}

static bool can_fold(const Page *page)
{
    return page->format == FORMAT_HTML || page->format == FORMAT_MARKDOWN;
}

void html_fold_begin(Page *page, const char *summary)
{
    if (can_fold(page)) {
        page_gap(page);
        buffer_printf(&page->out, "<details><summary>%s</summary>\n",
                      escape_html(page->out.arena, summary));
        page_gap(page);
    }
}

void html_fold_end(Page *page)
{
    if (can_fold(page)) {
        page_gap(page);
        buffer_puts(&page->out, "</details>\n");
    }
}

void html_only_fold_begin(Page *page, const char *summary)
{
    if (page->format == FORMAT_HTML) {
        html_fold_begin(page, summary);
    }
}

void html_only_fold_end(Page *page)
{
    if (page->format == FORMAT_HTML) {
        html_fold_end(page);
    }
}

void html_legend(Page *page, const char *const *entries)
{
    buffer_puts(&page->out, "<p class=\"legend\">");
    for (; *entries != NULL; entries += 2) {
        buffer_printf(&page->out, "<span><i class=\"%s\"></i>%s</span>", entries[0], entries[1]);
    }
    buffer_puts(&page->out, "</p>\n");
}

void html_name(Page *page, const char *name)
{
    buffer_printf(&page->out, "<div class=\"name\">%s</div>", escape_html(page->out.arena, name));
}

double html_time_step(double seconds, int most)
{
    static const double steps[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                   600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i] * most >= seconds) {
            return steps[i];
        }
    }
    return ceil(seconds / most / DAY_SECONDS) * DAY_SECONDS;
}

void html_time_axis(Page *page, double from, double until)
{
    enum { MOST_TICKS = 8 };
    static const double ROOM_FOR_LABEL = 0.9;
    double step = html_time_step(until - from, MOST_TICKS);
    buffer_puts(&page->out, "<div class=\"axis\">");
    for (int tick = 0; tick <= MOST_TICKS; tick++) {
        double seconds = (ceil(from / step) + tick) * step;
        double share = (seconds - from) / (until - from);
        if (share <= ROOM_FOR_LABEL) {
            buffer_printf(&page->out, "<span style=\"left:%.2f%%\">%s</span>", share * 100,
                          figure_duration(page->out.arena, seconds));
        }
    }
    buffer_puts(&page->out, "</div>\n");
}
