/* The native method of Finish.java. */
#include <jni.h>

JNIEXPORT jint JNICALL Java_Finish_bottom(JNIEnv *env, jclass class, jint number);

/* It saves and restores the flags, as HotSpot's safepoint handler does. */
[[gnu::naked, gnu::noinline]] static void save_flags(void)
{
    __asm__("pushfq; .cfi_adjust_cfa_offset 8; nop; popfq; .cfi_adjust_cfa_offset -8; ret");
}

static jint chosen_path(jint number)
{
    save_flags();
    return number + 1;
}

JNIEXPORT jint JNICALL Java_Finish_bottom(JNIEnv *env, jclass class, jint number)
{
    return env && class && number > 1 ? chosen_path(number) : 0;
}
