/* The native methods of Trouble.java. */
#include <jvmti.h>
#include <signal.h>
#include <stdatomic.h>

JNIEXPORT void JNICALL Java_Trouble_callNull(void);
JNIEXPORT void JNICALL Java_Trouble_recurseInC(void);
JNIEXPORT void JNICALL Java_Trouble_countSignals(void);
JNIEXPORT jint JNICALL Java_Trouble_signalCount(void);
JNIEXPORT void JNICALL Java_Trouble_redefine(JNIEnv *env, jclass class, jclass target,
                                             jbyteArray file);

static void (*volatile no_function)(void);
static volatile int keeps_going = 1;
static atomic_int signal_count;

JNIEXPORT void JNICALL Java_Trouble_callNull(void)
{
    no_function();
}

JNIEXPORT void JNICALL Java_Trouble_recurseInC(void)
{
    volatile char padding[1000] = {};
    if (keeps_going + padding[0])
        Java_Trouble_recurseInC();
}

static void count(int number)
{
    signal_count += number == SIGRTMIN;
}

JNIEXPORT void JNICALL Java_Trouble_countSignals(void)
{
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESTART}, nullptr);
}

JNIEXPORT jint JNICALL Java_Trouble_signalCount(void)
{
    return signal_count;
}

JNIEXPORT void JNICALL Java_Trouble_redefine(JNIEnv *env, jclass class, jclass target,
                                             jbyteArray file)
{
    (void)class;
    JavaVM *vm;
    jvmtiEnv *tools;
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&tools, JVMTI_VERSION_1_0);
    (*tools)->AddCapabilities(tools, &(jvmtiCapabilities){.can_redefine_classes = 1});
    jvmtiClassDefinition definition = {
        target, (*env)->GetArrayLength(env, file),
        (unsigned char *)(*env)->GetByteArrayElements(env, file, nullptr)};
    if ((*tools)->RedefineClasses(tools, 1, &definition) != JVMTI_ERROR_NONE)
        (*env)->FatalError(env, "cannot redefine the class");
}
