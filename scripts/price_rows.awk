# Turns data/prices.csv into lines of macros for src/config/prices.c.
#
# kind    standard, larger (both GitHub's), vendor, vendor-by-second, or plan
# name    GitHub's SKU, which also serves as a label; the vendor; or the plan
# date    from when the figure holds, or when it was last seen
# usd     a minute; for a vendor, a minute per vCPU; for a plan, the allowance a month
# labels  separated by blanks; # is any digits, and @ the number of vCPUs (2 without one)
#
# The labels of one row and size are one kind of machine, and share their queue.
BEGIN { FS = "," }
{ sub(/\r$/, "") }
NR == 1 || NF == 0 { next }
NF != 8 || $4 !~ /^[0-9]+(\.[0-9]+)?$/ || $1 !~ /^(standard|larger|vendor(-by-second)?|plan)$/ {
    printf "%s:%d: expected a known kind, 8 cells and a price\n", FILENAME, NR >"/dev/stderr"
    exit 1
}
$1 == "plan" {
    printf "PLAN(\"%s\", %d, %d, %s)\n", $2, $6, $7, $4
    next
}
{
    class = toupper($1)
    by_the_second = sub(/-BY-SECOND/, "", class)
    printf "RATE(RUNNER_%s, %d, \"%s\", \"%s\", %s, %d, \"%s\")\n", class, by_the_second, $2, $3, $4, $5, $8
}
