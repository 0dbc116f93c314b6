/* The native methods of Probe.java. */
#include <jvmti.h>

JNIEXPORT void JNICALL Java_Probe_callBack(JNIEnv *env, jclass class);
JNIEXPORT void JNICALL Java_Probe_suspend(JNIEnv *env, jclass class, jthread thread);

JNIEXPORT void JNICALL Java_Probe_callBack(JNIEnv *env, jclass class)
{
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "hold", "()V"));
}

/* Holds a thread at its next safepoint poll. This capability does not change compiled code. */
JNIEXPORT void JNICALL Java_Probe_suspend(JNIEnv *env, jclass class, jthread thread)
{
    (void)class;
    JavaVM *vm;
    static jvmtiEnv *tools; /* only one may have the capability */
    (*env)->GetJavaVM(env, &vm);
    if (!tools)
        (*vm)->GetEnv(vm, (void **)&tools, JVMTI_VERSION_1_0);
    (*tools)->AddCapabilities(tools, &(jvmtiCapabilities){.can_suspend = 1});
    if ((*tools)->SuspendThread(tools, thread) != JVMTI_ERROR_NONE)
        (*env)->FatalError(env, "cannot suspend the thread");
}
