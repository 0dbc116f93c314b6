/* The native methods of Tricky.java. */
#include <jni.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

JNIEXPORT void JNICALL Java_Tricky_inNative(JNIEnv *env, jclass class);
JNIEXPORT void JNICALL Java_Tricky_stall(void);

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

static int await_parent(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return pause();
}

/* The parent of a vfork waits uninterruptibly, as it would on a hung disk. */
JNIEXPORT void JNICALL Java_Tricky_stall(void)
{
    static char stack[1 << 16];
    clone(await_parent, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, nullptr);
}
