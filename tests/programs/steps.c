/* The native methods of Steps.java. */
#include <jni.h>

static jint add(JNIEnv *env, jclass class, jint a, jdouble b, jobject c)
{
    return a + (jint)b + (env && class && c);
}

static void call_back(JNIEnv *env, jclass class)
{
    static jmethodID method;
    if (!method)
        method = (*env)->GetStaticMethodID(env, class, "i_called", "()V");
    (*env)->CallStaticVoidMethod(env, class, method);
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    JNINativeMethod methods[] = {{"c_native", "(IDLjava/lang/Object;)I", add},
                                 {"i_native", "(IDLjava/lang/Object;)I", add},
                                 {"c_i_called", "()V", call_back}};
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    (*env)->RegisterNatives(env, (*env)->FindClass(env, "Steps"), methods, 3);
    return JNI_VERSION_1_8;
}
