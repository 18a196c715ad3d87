#include "ciplan/history/billing.h"

#include "ciplan/base/csv.h"

#include <math.h>
#include <string.h>

enum { LARGEST_REPORT_BYTES = 256 * 1024 * 1024 };
enum {
    DATE,
    SKU,
    QUANTITY,
    PRODUCT,
    UNIT,
    PRICE,
    GROSS,
    NET,
    OWNER,
    REPOSITORY,
    WORKFLOW,
    COLUMNS
};

/* Today's name first, then those of older reports. */
static const char *const NAMES[COLUMNS][4] = {
    [DATE] = {"date", "usage at", "formatted date"},
    [SKU] = {"sku"},
    [QUANTITY] = {"quantity"},
    [PRODUCT] = {"product"},
    [UNIT] = {"unit type"},
    [PRICE] = {"applied cost per quantity", "price per unit"},
    [GROSS] = {"gross amount"},
    [NET] = {"net amount"},
    [OWNER] = {"organization", "owner"},
    [REPOSITORY] = {"repository", "repository name", "repository slug"},
    [WORKFLOW] = {"workflow path", "actions workflow", "workflow name"},
};

static bool is_actions_minutes(Arena *arena, const CsvRow *row, const int *columns)
{
    const char *product = csv_cell(row, columns[PRODUCT]);
    const char *unit = csv_cell(row, columns[UNIT]);
    const char *sku = text_lower(arena, row->cells.items[columns[SKU]]);
    return (text_equal_nocase(product, "actions") || text_starts_with(sku, "actions")) &&
           (unit != NULL ? duration_unit_seconds(unit, strlen(unit)) == MINUTE_SECONDS
                         : strstr(sku, "storage") == NULL);
}

static bool read_dollars(const CsvTable *table, CsvRow *row, int column, double *usd,
                         Diagnostics *diags)
{
    *usd = NAN;
    if (csv_cell(row, column) == NULL) {
        return true;
    }
    row->cells.items[column] += row->cells.items[column][0] == '$';
    return csv_number(table, row, column, usd, diags);
}

static bool read_row(Arena *arena, const CsvTable *table, CsvRow *row, const int *columns,
                     BillingRow *charge, Diagnostics *diags)
{
    double price = NAN;
    if (!csv_moment(table, row, columns[DATE], &charge->day, diags) ||
        !csv_number(table, row, columns[QUANTITY], &charge->minutes, diags) ||
        !read_dollars(table, row, columns[PRICE], &price, diags) ||
        !read_dollars(table, row, columns[GROSS], &charge->gross_usd, diags) ||
        !read_dollars(table, row, columns[NET], &charge->net_usd, diags)) {
        return false;
    }
    charge->day = floor(charge->day / DAY_SECONDS) * DAY_SECONDS;
    charge->gross_usd = isnan(charge->gross_usd) ? charge->minutes * price : charge->gross_usd;
    charge->sku = row->cells.items[columns[SKU]];
    charge->workflow = csv_cell(row, columns[WORKFLOW]);
    charge->repository = csv_cell(row, columns[REPOSITORY]);
    const char *owner = csv_cell(row, columns[OWNER]);
    if (owner != NULL && charge->repository != NULL && strchr(charge->repository, '/') == NULL) {
        charge->repository = arena_printf(arena, "%s/%s", owner, charge->repository);
    }
    return !isnan(charge->gross_usd) ||
           diag_error(diags, csv_place(table, row), "bad-cell", "this row has no gross_amount");
}

bool billing_read(Arena *arena, const char *path, Billing *billing, Diagnostics *diags)
{
    *billing = (Billing){0};
    const Source *source = source_read(arena, path, path, LARGEST_REPORT_BYTES, diags);
    const char *const marks[] = {"sku", "quantity", "gross amount", "unit type", NULL};
    CsvTable table = {0};
    if (source == NULL || csv_read(arena, source, marks, &table, diags) == CSV_BROKEN) {
        return false;
    }
    int columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        columns[i] = csv_column(&table, NAMES[i]);
        if (columns[i] < 0 && i <= QUANTITY) {
            return diag_error(
                diags, (Place){.file = path, .line = table.header.line}, "bad-billing",
                "this is not GitHub's billing report: it has no column \"%s\"", NAMES[i][0]);
        }
    }
    EACH (row, table.rows) {
        BillingRow charge = {0};
        if (!is_actions_minutes(arena, row, columns)) {
            continue;
        }
        if (!read_row(arena, &table, row, columns, &charge, diags)) {
            return false;
        }
        PUSH(arena, billing->rows, charge);
    }
    return true;
}
