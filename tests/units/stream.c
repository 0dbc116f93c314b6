/* The integers are Pack200's UNSIGNED5. From JDK 20, HotSpot adds 1 to each byte to avoid zeros. */
#include "hotspot/stream.h"
#include "units.h"

struct fixture {
    struct hs_vm vm;
    js_error *error;
};

static void set_up(struct fixture *fixture, gconstpointer)
{
    fixture->vm.target = fake_process_create();
}

static void tear_down(struct fixture *fixture, gconstpointer)
{
    assert_no_failure(fixture->error);
    js_target_destroy(fixture->vm.target);
}

static struct hs_stream stream_of(struct fixture *fixture, const uint8_t *bytes, size_t size)
{
    /* All but the shortest streams cross into another page. */
    constexpr uint64_t START = FAKE_START + JS_PAGE_SIZE - 2;
    fake_store(fixture->vm.target, START, bytes, size);
    return (struct hs_stream){&fixture->vm, START, START + size, &fixture->error};
}

/* This follows the writer in HotSpot's unsigned5.hpp. */
static size_t encode(uint32_t value, unsigned excess, uint8_t bytes[static 5])
{
    unsigned low = 192 - excess;
    size_t size = 0;
    for (; value >= low && size < 4; value >>= 6) {
        value -= low;
        bytes[size++] = excess + low + (value % 64);
    }
    bytes[size++] = excess + value;
    return size;
}

static void test_known_bytes(struct fixture *fixture, gconstpointer)
{
    static const uint8_t bytes[] = {0, 191, 192, 0, 255, 191, 192, 192, 0};
    static const uint32_t values[] = {0, 191, 192, 255 + (191 * 64), 192 + (192 * 64)};
    struct hs_stream stream = stream_of(fixture, bytes, sizeof bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_assert_cmpuint(hs_stream_unsigned(&stream), ==, values[i]);
    g_assert_cmphex(stream.at, ==, stream.end);
}

static void test_round_trips(struct fixture *fixture, gconstpointer)
{
    static const uint32_t edges[] = {0, 190, 191, 192, INT32_MAX, 1U << 31, UINT32_MAX};
    g_autoptr(GRand) random = seeded_random();
    for (unsigned excess = 0; excess <= 1; excess++) {
        fixture->vm.layout.rules.stream_excess = excess;
        for (size_t i = 0; i < 2000; i++) {
            uint32_t value = i < G_N_ELEMENTS(edges) ? edges[i] : g_rand_int(random) >> (i % 32);
            uint32_t zigzag = (value << 1) ^ -(value >> 31);
            uint8_t bytes[10];
            size_t size = encode(value, excess, bytes);
            size += encode(zigzag, excess, bytes + size);
            struct hs_stream stream = stream_of(fixture, bytes, size);
            g_assert_cmpuint(hs_stream_unsigned(&stream), ==, value);
            g_assert_cmpint(hs_stream_signed(&stream), ==, (int32_t)value);
            g_assert_cmphex(stream.at, ==, stream.end);
        }
    }
}

static void test_cut_short(struct fixture *fixture, gconstpointer)
{
    struct hs_stream stream = stream_of(fixture, (const uint8_t[]){200, 200}, 2);
    g_assert_cmpuint(hs_stream_unsigned(&stream), ==, 0);
    assert_fails(&fixture->error, JITSCOPE_ERROR_CORRUPT);
}

static void test_a_count_must_fit(struct fixture *fixture, gconstpointer)
{
    static const uint8_t bytes[] = {2, 7, 7};
    struct hs_stream stream = stream_of(fixture, bytes, sizeof bytes);
    g_assert_cmpuint(hs_stream_count(&stream), ==, 2);
    stream = stream_of(fixture, bytes, sizeof bytes - 1);
    g_assert_cmpuint(hs_stream_count(&stream), ==, 0);
    assert_fails(&fixture->error, JITSCOPE_ERROR_CORRUPT);
}

void add_stream_tests(void)
{
    g_test_add("/stream/known-bytes", struct fixture, nullptr, set_up, test_known_bytes, tear_down);
    g_test_add("/stream/round-trips", struct fixture, nullptr, set_up, test_round_trips, tear_down);
    g_test_add("/stream/cut-short", struct fixture, nullptr, set_up, test_cut_short, tear_down);
    g_test_add("/stream/counts", struct fixture, nullptr, set_up, test_a_count_must_fit, tear_down);
}
