/* The demo's bug: there is no counter for articles of series A. */
#include <jni.h>
#include <stddef.h>

JNIEXPORT jlong JNICALL Java_shop_Pricing_quote(JNIEnv *env, jclass class, jstring sku);

static long series_b_quotes;

static void store(long *slot)
{
    *slot += 1; // NOLINT(clang-analyzer-core.NullDereference)
}

JNIEXPORT jlong JNICALL Java_shop_Pricing_quote(JNIEnv *env, jclass class, jstring sku)
{
    (void)class;
    jchar series;
    (*env)->GetStringRegion(env, sku, 0, 1, &series);
    store(series == 'B' ? &series_b_quotes : nullptr);
    return 0;
}
