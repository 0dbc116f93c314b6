/* The native methods of Crashes.java. */
#include <jni.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

JNIEXPORT void JNICALL Java_Crashes_store(void);
JNIEXPORT void JNICALL Java_Crashes_freeTwice(void);
JNIEXPORT void JNICALL Java_Crashes_storeAfterThrow(JNIEnv *env);
JNIEXPORT void JNICALL Java_Crashes_await(void);

static volatile uintptr_t wild_address = 0xBAD0C0;
static void (*volatile release)(void *) = free;

[[gnu::noinline]] static void write_header(void)
{
    *(volatile int *)wild_address = 1; // NOLINT(performance-no-int-to-ptr)
}

JNIEXPORT void JNICALL Java_Crashes_store(void)
{
    write_header();
}

JNIEXPORT void JNICALL Java_Crashes_freeTwice(void)
{
    void *block = malloc(32);
    release(block);
    release(block); // NOLINT(clang-analyzer-unix.Malloc)
}

JNIEXPORT void JNICALL Java_Crashes_storeAfterThrow(JNIEnv *env)
{
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/io/IOException"), "no header");
    write_header();
}

[[gnu::noinline]] static int await_input(void)
{
    volatile uintptr_t decoys[4] = {1, 2, 3, 4};
    return pause() + (int)decoys[0];
}

JNIEXPORT void JNICALL Java_Crashes_await(void)
{
    while (await_input() < 1)
        continue;
}
