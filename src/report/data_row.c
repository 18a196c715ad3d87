#include "ciplan/report/data_row.h"

#include "ciplan/report/document.h"

#include <inttypes.h>

void data_text(DataRow *data, const char *name, const char *text)
{
    PUSH(data->arena, data->list, (Datum){name, DATUM_TEXT, {.text = text}});
}

void data_number(DataRow *data, const char *name, double number)
{
    PUSH(data->arena, data->list, (Datum){name, DATUM_NUMBER, {.number = number}});
}

void data_id(DataRow *data, const char *name, int64_t id)
{
    PUSH(data->arena, data->list, (Datum){name, DATUM_ID, {.id = id}});
}

void data_bool(DataRow *data, const char *name, bool truth)
{
    PUSH(data->arena, data->list, (Datum){name, DATUM_BOOL, {.truth = truth}});
}

void document_data(cJSON *object, DataRow data)
{
    EACH (datum, data.list) {
        switch (datum->kind) {
        case DATUM_TEXT:
            document_string(object, datum->name, datum->text);
            break;
        case DATUM_NUMBER:
            document_number(object, datum->name, datum->number);
            break;
        case DATUM_ID:
            document_id(object, datum->name, datum->id);
            break;
        case DATUM_BOOL:
            document_bool(object, datum->name, datum->truth);
            break;
        }
    }
}

Table *data_table(DataRow data)
{
    Table *table = table_create(data.arena);
    EACH (datum, data.list) {
        table_column(table, datum->name, COLUMN_LEFT);
    }
    return table;
}

void table_data(Table *table, DataRow data)
{
    table_row(table);
    EACH (datum, data.list) {
        switch (datum->kind) {
        case DATUM_TEXT:
            table_cell(table, "%s", datum->text != NULL ? datum->text : "");
            break;
        case DATUM_NUMBER:
            table_number(table, datum->number, "");
            break;
        case DATUM_ID:
            table_cell(table, "%" PRId64, datum->id);
            break;
        case DATUM_BOOL:
            table_cell(table, "%s", datum->truth ? "true" : "false");
            break;
        }
    }
}
