/* A flat record that is written once and comes out as a JSON object or as a row of CSV. */
#ifndef CIPLAN_REPORT_DATA_ROW_H
#define CIPLAN_REPORT_DATA_ROW_H

#include "ciplan/base/json.h"
#include "ciplan/report/table.h"

typedef struct {
    const char *name;
    enum { DATUM_TEXT, DATUM_NUMBER, DATUM_ID, DATUM_BOOL } kind;
    union {
        const char *text;
        double number;
        int64_t id;
        bool truth;
    };
} Datum;

/* `DataRow data = {.arena = arena};` */
typedef struct {
    Arena *arena;
    VEC(Datum) list;
} DataRow;

/* NULL and NAN are null, or an empty cell. */
void data_text(DataRow *data, const char *name, const char *text);
void data_number(DataRow *data, const char *name, double number);
void data_id(DataRow *data, const char *name, int64_t id);
void data_bool(DataRow *data, const char *name, bool truth);

/* Adds them to the object. */
void document_data(cJSON *object, DataRow data);
/* A table with a column for each datum, and no row yet. */
Table *data_table(DataRow data);
void table_data(Table *table, DataRow data);

#endif
