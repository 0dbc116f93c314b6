/* The native methods of Blocked.java. */
#include <errno.h>
#include <jni.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

JNIEXPORT jint JNICALL Java_Blocked_poll(JNIEnv *, jclass, jint milliseconds);
JNIEXPORT jint JNICALL Java_Blocked_receive(void);
JNIEXPORT jint JNICALL Java_Blocked_send(void);

JNIEXPORT jint JNICALL Java_Blocked_poll(JNIEnv *, jclass, jint milliseconds)
{
    struct epoll_event event;
    int fd = epoll_create1(0);
    int failure = epoll_wait(fd, &event, 1, milliseconds) < 0 ? errno : 0;
    close(fd);
    return failure;
}

static int await_byte(int fd)
{
    char byte;
    return recv(fd, &byte, 1, 0) < 0 ? errno : 0;
}

JNIEXPORT jint JNICALL Java_Blocked_receive(void)
{
    int ends[2];
    struct timeval limit = {600, 0};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return await_byte(ends[0]);
}

/* Nobody reads the pipe, so to return at all is to be cut short. */
JNIEXPORT jint JNICALL Java_Blocked_send(void)
{
    static char bytes[1 << 20];
    int ends[2];
    return pipe(ends) == 0 && write(ends[1], bytes, sizeof bytes) < 0 ? errno : EMSGSIZE;
}
