/* Runs the unit tests. `-l` lists them, and `-p /bytecode` runs some. */
#include "units.h"

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    add_bytecode_tests();
    add_epoch_tests();
    add_expression_tests();
    add_name_tests();
    add_runtime_tests();
    add_sample_tests();
    add_stream_tests();
    return g_test_run();
}
