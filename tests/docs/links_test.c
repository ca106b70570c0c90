/* Every relative link in the manual leads to a file, and to a heading if it names one. */
#include "base/file.h"
#include "tests/docs/pages.h"

#include <ctype.h>
#include <string.h>

/* Blocks of code have neither links nor headings. */
static void read_prose(fm_buffer *page, const char *path)
{
    read_page(page, path);
    for (char *start; (start = strstr(page->data, "```"));) {
        char *end = strstr(start + 3, "```");
        require(end != NULL);
        memset(start, ' ', (size_t)(end + 3 - start));
    }
}

/* As GitHub makes it: small letters, hyphens for spaces, and no punctuation. */
static bool is_anchor_of(const char *anchor, const char *heading)
{
    for (const char *at = heading + strspn(heading, "#") + 1; *at && *at != '\n'; at++) {
        const bool is_kept = isalnum((unsigned char)*at) || strchr(" -_", *at);
        if (is_kept && *anchor++ != (*at == ' ' ? '-' : tolower((unsigned char)*at)))
            return false;
    }
    return *anchor == '\0';
}

static bool has_anchor(const char *path, const char *anchor)
{
    FM_OWNED(fm_buffer) page = {0};
    read_prose(&page, path);
    for (const char *line = page.data; *line; line += strcspn(line, "\n")) {
        line += *line == '\n';
        if (*line == '#' && is_anchor_of(anchor, line))
            return true;
    }
    return false;
}

static bool leads_somewhere(const char *page, char *link)
{
    char *anchor = link;
    const char *file = strsep(&anchor, "#");

    FM_OWNED(fm_buffer) path = {0};
    fm_buffer_print(&path, "%.*s%s", (int)(fm_file_name(page) - page), page,
                    *file ? file : fm_file_name(page));
    return fm_file_exists(path.data) && (!anchor || has_anchor(path.data, anchor));
}

static void its_links_lead_somewhere(void **path)
{
    FM_OWNED(fm_buffer) page = {0};
    FM_OWNED(fm_buffer) broken = {0};
    read_prose(&page, *path);

    for (const char *at = page.data; (at = strstr(at, "]("));) {
        at += 2;
        const int length = (int)strcspn(at, ")");
        FM_OWNED(fm_buffer) link = {0};
        fm_buffer_print(&link, "%.*s", length, at);
        if (!strstr(link.data, "://") && !leads_somewhere(*path, link.data))
            fm_buffer_print(&broken, "%.*s ", length, at);
    }
    assert_string_equal(fm_buffer_text(&broken), "");
}

int main(void)
{
    return test_each_page(its_links_lead_somewhere);
}
