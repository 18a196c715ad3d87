/* JUnit XML. Only the times of <testcase> count: those of suites overlap when they nest, or are the
 * wall time of a parallel run. A suite of Go's is a package, which always runs as one. */
#include "ciplan/shard/readers.h"

#include <ctype.h>
#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The newest expat prefers 64-bit positions, which older ones lack and no report here needs. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { DEEPEST_SUITE = 64 };

typedef struct {
    const char *name, *file, *time;
    bool is_pytest, is_go;
} JunitSuite;

typedef struct {
    Timing timing;
    const char *own_name, *time;
    int line;
} JunitCase;

typedef struct {
    const Reader *reader;
    XML_Parser parser;
    int lines_before;
    bool has_root, is_junit, in_case;
    const char *refusal;
    VEC(JunitSuite) suites; /* the open ones */
    VEC(JunitCase) cases;   /* those of a Go package are followed by its own */
} Junit;

static const char *attribute(const Junit *junit, const XML_Char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2) {
        if (text_equal(attributes[0], name) && *attributes[1] != '\0') {
            return arena_strdup(junit->reader->scratch, attributes[1]);
        }
    }
    return NULL;
}

static bool is_source_file(const char *name)
{
    static const char *const endings[] = {".py", ".rb", ".feature", ".php"};
    bool is_source = name != NULL && path_is_javascript(name);
    for (size_t i = 0; name != NULL && i < COUNT_OF(endings); i++) {
        is_source = is_source || text_ends_with(name, endings[i]);
    }
    return is_source;
}

/* pytest writes tests/test_a.py::TestB as "tests.test_a.TestB". Its own `file` is where a test is
 * defined, which for an inherited one is not where it runs. Classes are told by their capital. */
static Timing pytest_timing(const Reader *reader, const char *dotted, const char *name)
{
    const char *classes = strchr(dotted, '.');
    for (const char *dot = classes; dot != NULL; dot = strchr(dot + 1, '.')) {
        classes = isupper((unsigned char)dot[1]) ? classes : strchr(dot + 1, '.');
    }
    Buffer id = {.arena = reader->scratch};
    for (const char *at = dotted; *at != '\0'; at++) {
        if (*at != '.') {
            buffer_putc(&id, *at);
        } else {
            buffer_puts(&id, classes == NULL || at < classes ? "/"
                             : at == classes                 ? ".py::"
                                                             : "::");
        }
    }
    buffer_printf(&id, "%s::%s", classes == NULL ? ".py" : "", name);
    return timing_of_name(reader->scratch, buffer_text(&id));
}

static JunitSuite *innermost(const Junit *junit)
{
    return &junit->suites.items[junit->suites.count - 1];
}

static Timing case_timing(const Junit *junit, const XML_Char **attributes, const char *name)
{
    const Reader *reader = junit->reader;
    JunitSuite suite = *innermost(junit);
    const char *class_name = attribute(junit, attributes, "classname");
    const char *file = attribute(junit, attributes, "file");
    if (suite.is_pytest && class_name != NULL && name != NULL) {
        return pytest_timing(reader, class_name, name);
    }
    file = file != NULL ? file : is_source_file(class_name) ? class_name : suite.file;
    /* jest-junit gives the test's whole name as its class. */
    if (class_name == NULL || text_equal(class_name, name) || text_equal(class_name, file)) {
        class_name = file == NULL ? suite.name : NULL;
    }
    const char *group = reader_join(reader, file, class_name);
    return (Timing){
        .name = reader_test_name(reader, group, name), .class_name = group, .file = file};
}

static void refuse(Junit *junit, const char *cause)
{
    junit->refusal = cause;
    XML_StopParser(junit->parser, XML_FALSE);
}

static void open_suite(Junit *junit, const XML_Char **attributes)
{
    JunitSuite suite = *innermost(junit);
    const char *name = attribute(junit, attributes, "name");
    const char *file = attribute(junit, attributes, "file");
    /* Mocha writes the suites within its root beside it, and under Cypress only that has the file.
     */
    if (text_equal(name, "Root Suite")) {
        innermost(junit)->file = file;
    }
    suite.time = attribute(junit, attributes, "time");
    suite.name = name != NULL ? name : suite.name;
    suite.file = file != NULL ? file : is_source_file(name) ? name : suite.file;
    suite.is_pytest = suite.is_pytest || text_equal(name, "pytest");
    PUSH(junit->reader->scratch, junit->suites, suite);
    if (junit->suites.count > DEEPEST_SUITE + 1) {
        refuse(junit, "suites are nested deeper than the limit of 64");
    }
}

static void XMLCALL open_element(void *state, const XML_Char *tag, const XML_Char **attributes)
{
    Junit *junit = state;
    bool is_suite = text_equal(tag, "testsuite");
    if (!junit->has_root) {
        junit->has_root = true;
        junit->is_junit = is_suite || text_equal(tag, "testsuites");
    }
    if (!junit->is_junit) {
        XML_StopParser(junit->parser, XML_FALSE);
    } else if (is_suite) {
        open_suite(junit, attributes);
    } else if (text_equal(tag, "testcase")) {
        const char *name = attribute(junit, attributes, "name");
        JunitCase found = {case_timing(junit, attributes, name), name,
                           attribute(junit, attributes, "time"),
                           junit->lines_before + (int)XML_GetCurrentLineNumber(junit->parser)};
        PUSH(junit->reader->scratch, junit->cases, found);
        junit->in_case = true;
    } else if (text_equal(tag, "property")) {
        innermost(junit)->is_go |= text_equal(attribute(junit, attributes, "name"), "go.version");
    } else if (junit->in_case && text_equal(tag, "skipped")) {
        junit->cases.items[junit->cases.count - 1].timing.skipped = true;
    }
}

static void XMLCALL close_element(void *state, const XML_Char *tag)
{
    Junit *junit = state;
    if (text_equal(tag, "testsuite") && junit->suites.count > 1) {
        JunitSuite suite = junit->suites.items[--junit->suites.count];
        if (suite.is_go && suite.name != NULL) {
            JunitCase package = {{.name = suite.name, .class_name = suite.name, .is_setup = true},
                                 .time = suite.time};
            PUSH(junit->reader->scratch, junit->cases, package);
        }
    }
    junit->in_case = junit->in_case && !text_equal(tag, "testcase");
}

static void XMLCALL open_doctype(void *state, const XML_Char *name, const XML_Char *system_id,
                                 const XML_Char *public_id, int has_declarations)
{
    (void)system_id;
    (void)public_id;
    Junit *junit = state;
    if (has_declarations) {
        junit->is_junit = text_starts_with(name, "testsuite");
        refuse(junit, "a DOCTYPE with declarations of its own is not read");
    }
}

/* Java's writers follow the locale: "1,234.5" in some, "0,25" or "1.234,5" in others. */
static bool has_decimal_commas(const Junit *junit)
{
    EACH (found, junit->cases) {
        const char *point = found->time != NULL ? strrchr(found->time, '.') : NULL;
        if (point != NULL && strchr(point, ',') == NULL) {
            return false;
        }
    }
    return true;
}

static bool parse_time(const Reader *reader, const char *time, bool decimal_commas, double *seconds)
{
    char *plain = text_trim(reader->scratch, time);
    char *end = plain;
    for (const char *at = plain; *at != '\0'; at++) {
        bool groups = *at == (decimal_commas ? '.' : ',') && strspn(at + 1, "0123456789") == 3;
        *end = (char)(*at == ',' ? '.' : *at);
        end += !groups;
    }
    *end = '\0';
    *seconds = strtod(plain, &end);
    return end > plain && *end == '\0' && !isnan(*seconds);
}

/* Go's reporters list "TestA/b" beside "TestA", whose time it is part of. */
static bool is_subtest(const Reader *reader, const JunitCase *found, const Map *names)
{
    const char *slash = found->own_name != NULL && text_starts_with(found->own_name, "Test")
                            ? strchr(found->own_name, '/')
                            : NULL;
    if (slash == NULL) {
        return false;
    }
    size_t length = strlen(found->timing.name) - strlen(slash);
    return map_get(names, arena_strndup(reader->scratch, found->timing.name, length)) != NULL;
}

static bool add_cases(const Junit *junit)
{
    const Reader *reader = junit->reader;
    bool decimal_commas = has_decimal_commas(junit);
    Map names = {0};
    EACH (found, junit->cases) {
        if (found->own_name != NULL) {
            map_put(reader->scratch, &names, found->timing.name, found);
        }
    }
    FileTests tests = {0};
    EACH (found, junit->cases) {
        double seconds = NAN;
        if (found->time != NULL && !parse_time(reader, found->time, decimal_commas, &seconds)) {
            Place place = {reader->source->path, found->line, 0, reader->source->text};
            return diag_error(reader->diags, place, "bad-timing",
                              "time=\"%s\" is not a number of seconds", found->time);
        }
        bool added = true;
        if (found->timing.is_setup) {
            added = reader_add_file_time(reader, found->timing, tests, seconds);
            tests = (FileTests){0};
        } else if (!is_subtest(reader, found, &names)) {
            added = reader_add(reader, found->timing, seconds, found->line);
            file_tests_add(&tests, seconds);
        }
        if (!added) {
            return false;
        }
    }
    return true;
}

/* Captured output brings in control characters, which XML forbids. */
static const char *without_controls(Arena *arena, const char *text)
{
    char *clean = arena_strdup(arena, text);
    for (char *at = clean; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' && *at != '\n' && *at != '\r') {
            *at = ' ';
        }
    }
    return clean;
}

ReportStatus read_junit(const Reader *reader)
{
    const char *start = reader->source->text + strspn(reader->source->text, " \t\r\n");
    if (*start != '<') {
        return REPORT_UNKNOWN;
    }
    /* The text is UTF-8 by now, whatever it declares. */
    Junit junit = {.reader = reader,
                   .parser = XML_ParserCreate("UTF-8"),
                   .lines_before = reader_place(reader, start).line - 1,
                   .is_junit = strstr(start, "<testsuite") != NULL};
    PUSH(reader->scratch, junit.suites, (JunitSuite){0});
    XML_SetUserData(junit.parser, &junit);
    XML_SetElementHandler(junit.parser, open_element, close_element);
    XML_SetStartDoctypeDeclHandler(junit.parser, open_doctype);
    const char *text = without_controls(reader->scratch, start);
    bool parsed = XML_Parse(junit.parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK;
    if (!parsed && junit.is_junit) {
        XML_Index offset = XML_GetCurrentByteIndex(junit.parser);
        diag_error(reader->diags, reader_place(reader, start + (offset > 0 ? offset : 0)),
                   "bad-xml", "%s%s",
                   junit.refusal != NULL ? "" : "the XML is broken or cut short: ",
                   junit.refusal != NULL ? junit.refusal
                                         : XML_ErrorString(XML_GetErrorCode(junit.parser)));
    }
    XML_ParserFree(junit.parser);
    if (!junit.is_junit) {
        return REPORT_UNKNOWN;
    }
    return parsed && add_cases(&junit) ? REPORT_READ : REPORT_BROKEN;
}
