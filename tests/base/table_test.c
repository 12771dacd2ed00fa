/* The hash table. */
#include "base/table.h"

#include <stdio.h>

#include "tests/support/check.h"

static void a_table_agrees_with_an_array_through_random_changes(void **state)
{
    (void)state;
    static char keys[300][8];
    void *values[COUNT_OF(keys)] = {0};
    for (int i = 0; i < (int)COUNT_OF(keys); i++)
        snprintf(keys[i], sizeof keys[i], "key%d", i);
    CLEANUP(table_free) struct table table = {0};
    uint64_t seed = 1;
    size_t count = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t at = random_below(&seed, COUNT_OF(keys));
        assert_ptr_equal(table_get(&table, keys[at]), values[at]);
        count -= values[at] != NULL;
        if (random_below(&seed, 2)) {
            assert_ptr_equal(table_remove(&table, keys[at]), values[at]);
            values[at] = NULL;
        } else {
            values[at] = keys[round % COUNT_OF(keys)];
            assert_true(table_put(&table, keys[at], values[at]));
            count++;
        }
        assert_int_equal(table.count, count);
    }
}

static void puts_within_a_reservation_allocate_nothing(void **state)
{
    (void)state;
    static char keys[100][8];
    CLEANUP(table_free) struct table table = {0};
    assert_true(table_reserve(&table, COUNT_OF(keys)));
    const uint32_t *slots = table.slots;
    for (int i = 0; i < (int)COUNT_OF(keys); i++) {
        snprintf(keys[i], sizeof keys[i], "%d", i);
        table_put(&table, keys[i], keys[i]);
    }
    assert_ptr_equal(table.slots, slots);
}

static void tables_hash_differently_and_list_their_values_in_the_same_order(void **state)
{
    (void)state;
    static char keys[100][8];
    CLEANUP(table_free) struct table one = {0}, other = {0};
    for (int i = 0; i < (int)COUNT_OF(keys); i++) {
        snprintf(keys[i], sizeof keys[i], "%d", i);
        assert_true(table_put(&one, keys[i], keys[i]) && table_put(&other, keys[i], keys[i]));
        if (i % 3 == 2)
            assert_ptr_equal(table_remove(&one, keys[i / 2]), table_remove(&other, keys[i / 2]));
    }
    size_t count = 0;
    FOR_EACH_VALUE (const char, value, &one) {
        assert_int_not_equal(one.entries[count].hash, other.entries[count].hash);
        assert_ptr_equal(value, other.entries[count++].value);
    }
    assert_int_equal(count, 67);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array_through_random_changes),
        cmocka_unit_test(puts_within_a_reservation_allocate_nothing),
        cmocka_unit_test(tables_hash_differently_and_list_their_values_in_the_same_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
