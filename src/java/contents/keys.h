/* Does what equals(), hashCode() and compareTo() do, for strings, boxes and enum constants. */
#pragma once

#include "java/contents/reader.h"

struct js_comparand {
    struct jitscope_value object;    /* the key itself; unavailable if it is a literal */
    struct jitscope_value primitive; /* unavailable unless it is a box or a primitive */
    const uint16_t *units;           /* nullptr unless it is a string */
    size_t length;
    bool has_hash;
    uint32_t hash;
};

/* The result is in the epoch's arena. */
struct js_comparand *js_make_key(struct js_reader *reader, struct js_contents_key given);

/* Whether the reader's key equals OTHER. If only Java code could tell, sets the reader's doubt. */
bool js_key_matches(struct js_reader *reader, struct jitscope_value other);

/* Whether js_key_compare() knows the natural order of KEY's class. */
bool js_key_has_order(struct js_reader *reader, const struct js_comparand *key);
/* Returns the sign of KEY.compareTo(OTHER). */
int js_key_compare(struct js_reader *reader, const struct js_comparand *key,
                   struct jitscope_value other);
