#include <jni.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

/* Makes it seem that the signal interrupted its own handler. */
static void tie_and_wait(int, siginfo_t *, void *interrupted)
{
    ucontext_t here;
    getcontext(&here);
    ((ucontext_t *)interrupted)->uc_mcontext = here.uc_mcontext;
    for (;;)
        pause();
}

JNIEXPORT void JNICALL Java_Cycles_waitInARingOfSignalFrames(JNIEnv *env, jclass class);
JNIEXPORT void JNICALL Java_Cycles_waitUnderAnEndlessRule(JNIEnv *env, jclass class);
JNIEXPORT void JNICALL Java_Cycles_waitUnderALostFrame(JNIEnv *env, jclass class, jint size);

void Java_Cycles_waitInARingOfSignalFrames(JNIEnv *, jclass)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = tie_and_wait, .sa_flags = SA_SIGINFO},
              nullptr);
    raise(SIGUSR1);
}

void Java_Cycles_waitUnderAnEndlessRule(JNIEnv *, jclass)
{
    /* DW_CFA_def_cfa_expression, of a DW_OP_skip back to itself. */
    __asm__(".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
    for (;;)
        pause();
}

static void lose_caller_and_wait(void)
{
    *(long *)__builtin_frame_address(0) = 4096;
    for (;;)
        pause();
}

/* Merely finding an array of variable size takes a read from the frame. */
void Java_Cycles_waitUnderALostFrame(JNIEnv *, jclass, jint size)
{
    [[maybe_unused]] char first[size], second[size];
    lose_caller_and_wait();
}
