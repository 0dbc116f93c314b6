/* A JVMTI agent that prints what the JVM tells profilers: "PC", a pc, and its methods from the
 * root. */
#include <jvmti.h>
#include <jvmticmlr.h>
#include <stdio.h>

static void print_place(jvmtiEnv *jvmti, const PCStackInfo *place)
{
    printf("PC %p", place->pc);
    for (jint i = place->numstackframes; i-- > 0;) {
        char *name = nullptr;
        (*jvmti)->GetMethodName(jvmti, place->methods[i], &name, nullptr, nullptr);
        printf(" %s", name);
    }
    putchar('\n');
}

static void JNICALL print_code(jvmtiEnv *jvmti, jmethodID method, jint size, const void *start,
                               jint map_size, const jvmtiAddrLocationMap *map, const void *info)
{
    (void)method, (void)size, (void)map_size, (void)map;
    const jvmtiCompiledMethodLoadInlineRecord *record = info;
    printf("CODE %p\n", start);
    for (jint i = 0; record && i < record->numpcs; i++)
        print_place(jvmti, &record->pcinfo[i]);
    puts("END");
    fflush(stdout);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    jvmtiEnv *jvmti;
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
    jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = print_code};
    (*jvmti)->AddCapabilities(jvmti,
                              &(jvmtiCapabilities){.can_generate_compiled_method_load_events = 1});
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    return (jint)(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE,
                                                    JVMTI_EVENT_COMPILED_METHOD_LOAD, nullptr);
}
