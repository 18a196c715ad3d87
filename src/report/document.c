#include "ciplan/report/document.h"

#include "ciplan/report/escape.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SCHEMA = 1 };

static cJSON *add(cJSON *parent, const char *name, cJSON *item)
{
    if (name != NULL) {
        cJSON_AddItemToObject(parent, name, item);
    } else {
        cJSON_AddItemToArray(parent, item);
    }
    return item;
}

cJSON *document_create(void)
{
    cJSON *document = cJSON_CreateObject();
    document_number(document, "schema", SCHEMA);
    return document;
}

cJSON *document_object(cJSON *parent, const char *name)
{
    return add(parent, name, cJSON_CreateObject());
}

cJSON *document_array(cJSON *parent, const char *name)
{
    return add(parent, name, cJSON_CreateArray());
}

void document_string(cJSON *parent, const char *name, const char *text)
{
    add(parent, name, text != NULL ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void document_strings(cJSON *parent, const char *name, const Strings *list)
{
    cJSON *array = document_array(parent, name);
    EACH (text, *list) {
        document_string(array, NULL, *text);
    }
}

void document_bool(cJSON *parent, const char *name, bool value)
{
    add(parent, name, cJSON_CreateBool(value));
}

void document_number(cJSON *parent, const char *name, double number)
{
    double rounded = fabs(number) < 1e9 ? round(number * 1e6) / 1e6 : number;
    add(parent, name,
        isfinite(number) ? cJSON_CreateNumber(rounded == 0 ? 0 : rounded) : cJSON_CreateNull());
}

void document_id(cJSON *parent, const char *name, int64_t id)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, id);
    add(parent, name, cJSON_CreateRaw(digits));
}

void document_assumptions(cJSON *document, const Strings *sentences)
{
    cJSON *array = document_array(document, "assumptions");
    EACH (sentence, *sentences) {
        document_string(document_object(array, NULL), "text", *sentence);
    }
}

static void add_diagnostics(cJSON *array, const Diagnostics *diags, Severity severity)
{
    EACH (diagnostic, diags->list) {
        if (diagnostic->severity == severity) {
            Place place = diagnostic->place;
            cJSON *item = document_object(array, NULL);
            document_string(item, "code", diagnostic->code);
            document_string(item, "file", place.file);
            document_number(item, "line", place.line > 0 ? (double)place.line : NAN);
            document_number(item, "column", place.column > 0 ? (double)place.column : NAN);
            document_string(item, "text", diagnostic->text);
        }
    }
}

void page_document(Page *page, cJSON *document, const Diagnostics *diags)
{
    add_diagnostics(document_array(document, "warnings"), diags, SEVERITY_WARNING);
    if (diags->error_count > 0) {
        add_diagnostics(document_array(document, "errors"), diags, SEVERITY_ERROR);
    }
    char *json = cJSON_Print(document);
    buffer_puts(&page->out, escape_json(page->out.arena, json));
    buffer_putc(&page->out, '\n');
    cJSON_free(json);
}
