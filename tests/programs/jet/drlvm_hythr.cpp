// libhythr.so: a ring of groups, each with a ring of threads. Neither ring's head is a member.
#include <mutex>

#include "drlvm.hpp"

struct HyThreadGroup {
    char padding[PADDING];
    HyThreadGroup *next;
    HyThread *thread_list;
};

extern HyThreadGroup head;
static HyThread no_thread = {{}, 0, &no_thread};
static HyThreadGroup group = {{}, &head, &no_thread};
HyThreadGroup head = {{}, &group, nullptr};
HyThreadGroup *group_list = &head;

void attach_to_group(HyThread *thread)
{
    static std::mutex lock;
    std::lock_guard<std::mutex> guard(lock);
    thread->next = no_thread.next;
    no_thread.next = thread;
}
