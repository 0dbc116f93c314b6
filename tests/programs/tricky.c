/* The native method of Tricky.java. */
#include <jni.h>

JNIEXPORT void JNICALL Java_Tricky_inNative(JNIEnv *env, jclass class);

static void spin_in_c(void)
{
    for (volatile unsigned long count = 1; count; count++)
        continue;
}

JNIEXPORT void JNICALL Java_Tricky_inNative(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    spin_in_c();
}
