/* Amounts rounded for people. None may be negative. */
#pragma once

#include <stdint.h>

struct rounded {
    char text[32];
};

/* Down for what is free, so that it is there; up for what is asked. */
enum rounding {
    ROUND_DOWN,
    ROUND_UP,
};

/* "8", "0.5", "1.25". */
struct rounded show_thousandths(int64_t thousandths);

/* "512", "62.5Gi": to a tenth of the unit. */
struct rounded show_bytes(int64_t bytes, enum rounding rounding);
