/* The native method of Finish.java. */
#include <jni.h>

JNIEXPORT jint JNICALL Java_Finish_bottom(JNIEnv *env, jclass class, jint number);

static jint chosen_path(jint number)
{
    return number + 1;
}

JNIEXPORT jint JNICALL Java_Finish_bottom(JNIEnv *env, jclass class, jint number)
{
    return env && class && number > 1 ? chosen_path(number) : 0;
}
