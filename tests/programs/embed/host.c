/* A program that is not `java`, and loads a JVM with dlopen. Usage: host LIBJVM OPTION OPTION */
#include <dlfcn.h>
#include <jni.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
    if (!library)
        return EXIT_FAILURE;
    jint (*create)(JavaVM **, JNIEnv **, JavaVMInitArgs *) = dlsym(library, "JNI_CreateJavaVM");
    JavaVMOption options[] = {{argv[2], nullptr}, {argv[3], nullptr}};
    JavaVM *vm;
    JNIEnv *env;
    if (create(&vm, &env, &(JavaVMInitArgs){JNI_VERSION_1_8, 2, options, JNI_FALSE}) != JNI_OK)
        return EXIT_FAILURE;
    jclass class = (*env)->FindClass(env, "Trouble");
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "ready", "()V"));
    return EXIT_SUCCESS;
}
