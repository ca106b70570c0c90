#include "tests/support/orchard.h"

#include "tests/support/records.h"

#include <stdlib.h>
#include <string.h>

static void write_fruit(const char *path, size_t rows, uint64_t seed)
{
    static const char *const soils[] = {"clay", "loam", "peat", "sand", "silt", "chalk", ""};
    fm_random random = fm_random_stream(seed, FM_FOR_CHECKING, 0, 0);
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "sun,rain,age,soil,year,note,tree,kind,ripe,mass,grade\n");

    for (size_t row = 0; row < rows; row++) {
        const double sun = fm_random_normal(&random);
        const double rain = exp(3 * fm_random_normal(&random));
        const size_t age = fm_random_below(&random, 40);
        const size_t soil = fm_random_below(&random, FM_COUNT(soils));
        const double mass = 2 * sun + log(rain) / 3 + (age < 8 ? 2 : 0) + (double)(soil % 3) +
                            fm_random_normal(&random) / 2;

        fm_buffer_print(&text, "%.7g,%.7g,%s,%s,2020,,%zu,%s,%s,%.5g,%d\n", 1000 + sun, rain,
                        age < 8 ? "" : fm_phrase_of("%zu", age).text, soils[soil], row / 9,
                        mass < 0.5   ? "crab"
                        : mass < 2.5 ? "cider"
                                     : "table",
                        mass > 1 ? "yes" : "no", mass, (mass > 0) + (mass > 2) + (mass > 4));
    }
    write_text(path, fm_buffer_text(&text));
}

void orchard_write(void)
{
    write_fruit("fruit.csv", ORCHARD_ROWS, 1);
    write_fruit("test.csv", 270, 2);
    write_text(
        "small.json",
        "{\"nodes\": 4, \"rounds\": 3, \"lr\": {\"base\": 0.3},\n"
        " \"model\": {\"kind\": \"gbdt\", \"num_leaves\": 6, \"max_bin\": 70,\n"
        "           \"min_data_per_group\": 20},\n"
        " \"data\": {\"source\": \"fruit.csv\", \"test\": \"test.csv\", \"label\": \"kind\",\n"
        "          \"ignore\": [\"ripe\", \"mass\", \"grade\", \"tree\"],\n"
        "          \"partition\": \"quantity\"}}\n");
}

int orchard_enter(void **state)
{
    if (sandbox_enter(state) != 0)
        return -1;

    orchard_write();
    return 0;
}

fm_grove grove_of_run(size_t run)
{
    static double bytes[1 << 14];
    const char *hex = query("SELECT hex(data) FROM state WHERE run_id = %zu AND node = 0 AND "
                            "part = 'model'",
                            run);
    const size_t size = strlen(hex) / 2;
    require(size <= sizeof bytes);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);

    fm_grove grove;
    assert_ok(fm_grove_open(&grove, (fm_bytes){bytes, size}, &check_error));
    return grove;
}
