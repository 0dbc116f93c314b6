#include <jni.h>

void stop_here(void);
JNIEXPORT void JNICALL Java_Session_visit(JNIEnv *env, jclass class, jboolean stops, jstring text,
                                          jclass type, jintArray numbers);

[[gnu::noinline]] void stop_here(void)
{
    __asm__ volatile("");
}

JNIEXPORT void JNICALL Java_Session_visit(JNIEnv *env, jclass class, jboolean stops, jstring text,
                                          jclass type, jintArray numbers)
{
    (void)env, (void)class, (void)text, (void)type, (void)numbers;
    if (stops)
        stop_here();
}
