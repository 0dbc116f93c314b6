import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Goes through every kind of call, once per round, for a test to single-step. Methods named i_* are
 * kept interpreted and c_* are compiled. A line that makes a call names its callee.
 */
public final class Steps {
    interface Face {
        int c_face();

        int i_face();
    }

    abstract static class Base implements Face {
        abstract int c_virtual();

        public int c_face() { return 1; }

        public int i_face() { return 2; }
    }

    static final class A extends Base {
        int c_virtual() { return 3; }
    }

    static final class B extends Base {
        int c_virtual() { return 4; }

        public int c_face() { return 5; }

        public int i_face() { return 6; }
    }

    static final class C extends Base {
        int c_virtual() { return 7; }

        public int c_face() { return 8; }

        public int i_face() { return 9; }
    }

    private static final Base[] RECEIVERS = {new A(), new B(), new C()};
    private static final Face[] FACES = {new A(), new B(), new C()};
    private static final RuntimeException FAILURE = new RuntimeException();
    private static final int[] FROM = new int[40];
    private static final int[] TO = new int[40];
    private static MethodHandle c_handled;
    private static volatile double sink;
    private static int round;

    static native int c_native(int a, double b, Object c);

    static native int i_native(int a, double b, Object c);

    static native void c_i_called();

    static void i_called() {
        sink++;
    }

    static long c_leaf(long a) {
        return a + 1;
    }

    static long i_wide(int a, long b, double c, Object d, int e, int f, long g, int h, int i, long j) {
        long more = a + b + (long) c;
        return c_leaf(more + e + f + g + h + i + j);
    }

    static long c_wide(int a, long b, double c, Object d, int e, int f, long g, int h, int i, long j) {
        return i_wide(a, b, c, d, e, f, g, h, i, j) + j;
    }

    static int c_dispatch(Base base, Face face) {
        int sum = base.c_virtual();
        sum += face.c_face();
        return sum + face.i_face();
    }

    static int c_natives() {
        int sum = c_native(1, 2, FROM);
        return sum + i_native(3, 4, TO);
    }

    static synchronized void c_stubs(int length, double x) {
        System.arraycopy(FROM, 0, TO, 0, length);
        sink = Math.log(x) + x % 3;
    }

    static synchronized void i_stubs(double x) {
        sink = Math.sqrt(x) + Math.log(x) + x % 3;
    }

    static void c_throw() {
        throw FAILURE;
    }

    static void c_pass() {
        c_throw();
    }

    static void i_pass() {
        c_pass();
    }

    static void c_catch() {
        try {
            i_pass();
        } catch (RuntimeException expected) {
            sink++;
        }
    }

    static void c_handled(int value) {
        sink = value;
    }

    static void i_round(boolean all) throws Throwable {
        int which = round++ % 3;
        sink = c_wide(1, 2, 3, FROM, 4, 5, 6, 7, 8, 9);
        sink = c_dispatch(RECEIVERS[which], FACES[which]);
        sink = c_natives();
        if (all) {
            c_stubs(30 + which, 1.5 + which);
            i_stubs(2.5);
            c_i_called();
            c_catch();
            c_handled.invokeExact(which);
        }
    }

    static void i_rounds(long count, boolean all) throws Throwable {
        for (long i = 0; i < count; i++) {
            i_round(all);
        }
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("steps");
        MethodType type = MethodType.methodType(void.class, int.class);
        c_handled = MethodHandles.lookup().findStatic(Steps.class, "c_handled", type);
        i_rounds(30000, args[0].equals("all"));
        System.out.println("READY");
        i_rounds(Long.MAX_VALUE, args[0].equals("all"));
    }
}
