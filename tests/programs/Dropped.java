import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.function.IntConsumer;

/**
 * Stops a thread in each of several methods whose variables are dead, after it has told their
 * values. A variable whose name starts with "lost" is equal to nothing that is left, though a
 * careless analysis would think so. Usage: Dropped SEED
 */
public class Dropped {
    static final String[] NAMES = {"fromCallee", "fromCaller", "constants", "reassigned", "loop",
        "handler", "osr", "lambda", "handle", "reflection", "tested", "locked", "initializer",
        "fields"};
    static final MethodHandle SWAPPED;
    static final Method TARGET;
    static volatile boolean armed;
    static volatile int seed;
    static volatile String text;

    static {
        try {
            MethodType type = MethodType.methodType(void.class, int.class, int.class);
            MethodHandle target = MethodHandles.lookup().findStatic(Dropped.class, "invokeExact", type);
            SWAPPED = MethodHandles.permuteArguments(target, type, 1, 0);
            TARGET = Dropped.class.getDeclaredMethod("invoke", Object.class, Object[].class);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    static void tell(String name, long value) {
        if (armed)
            tell(name, (Object) value);
    }

    static void tell(String name, double value) {
        if (armed)
            tell(name, (Object) value);
    }

    static void tell(String name, Object value) {
        if (armed)
            System.out.println("TOLD " + Thread.currentThread().getName() + " " + name + " " + value);
    }

    static void keep(int a, long b, double c, String d) {
        Probe.hold();
        Probe.use(a + b + c);
        Probe.use(d);
    }

    static void fromCallee() {
        byte small = (byte) seed;
        long wide = seed * 1000003L;
        double real = seed / 4.0;
        String name = text;
        tell("fromCallee.small", small);
        tell("fromCallee.wide", wide);
        tell("fromCallee.real", real);
        tell("fromCallee.name", name);
        keep(small, wide, real, name);
    }

    static void fromCaller() {
        int number = seed;
        String name = text;
        middle(name, number);
        Probe.use(number);
        Probe.use(name);
    }

    static void middle(Object name, int number) {
        tell("middle.name", name);
        tell("middle.number", number);
        inner(number, (String) name);
    }

    static void inner(int number, String name) {
        int copy = number;
        tell("inner.copy", copy);
        tell("inner.name", name);
        Probe.hold();
    }

    static void constants() {
        int minus = -129;
        int large = 1234567;
        long wide = -98765432101L;
        float single = 2.5f;
        double real = 1;
        Object none = null;
        int lostChoice = Probe.toss() ? 3 : 4;
        tell("constants.minus", minus);
        tell("constants.large", large);
        tell("constants.wide", wide);
        tell("constants.single", single);
        tell("constants.real", real);
        tell("constants.none", none);
        tell("constants.lostChoice", lostChoice);
        Probe.hold();
    }

    static void reassigned() {
        int number = seed;
        change(number, number, number);
        Probe.use(number);
    }

    static void change(int lostSum, int lostStep, int lostMaybe) {
        int original = lostSum;
        lostSum = lostSum * 3 + 1;
        lostStep++;
        if (Probe.toss())
            lostMaybe = 7;
        tell("change.original", original);
        tell("change.lostSum", lostSum);
        tell("change.lostStep", lostStep);
        tell("change.lostMaybe", lostMaybe);
        Probe.hold();
    }

    static void loop() {
        int current = seed;
        int lostPrevious = current;
        int twin = current;
        for (int i = 0; i < 3; i++) {
            lostPrevious = current;
            twin = current = current * 5 + i;
        }
        tell("loop.lostPrevious", lostPrevious);
        tell("loop.twin", twin);
        Probe.hold();
        Probe.use(current);
    }

    static final RuntimeException FAILURE = new RuntimeException();

    static void fail() {
        throw FAILURE;
    }

    static void handler() {
        int number = seed;
        int same = number;
        int lostInTry = number;
        try {
            lostInTry = number + 1;
            fail();
            lostInTry = number;
        } catch (RuntimeException expected) {
            tell("handler.same", same);
            tell("handler.lostInTry", lostInTry);
            Probe.hold();
        }
        Probe.use(number);
    }

    static void osr() {
        int number = seed;
        turn(number, Probe.turns());
        Probe.use(number);
    }

    static void turn(int number, int turns) {
        tell("turn.number", number);
        for (int i = 0; i < turns; i++)
            Probe.holdAt(i, turns - 1);
    }

    static void lambda() {
        String name = text;
        int number = seed;
        IntConsumer action = given -> keep(given, 0, 0, name);
        tell("lambda.number", number);
        action.accept(number);
    }

    static void handle() throws Throwable {
        int lostFirst = seed;
        int lostSecond = seed + 1;
        tell("handle.lostFirst", lostFirst);
        tell("handle.lostSecond", lostSecond);
        SWAPPED.invokeExact(lostFirst, lostSecond);
    }

    /** This has the name and the descriptor of the call that reaches it. */
    static void invokeExact(int a, int b) {
        keep(a, b, 0, null);
    }

    static void reflection() throws Throwable {
        String lostReceiver = text;
        tell("reflection.lostReceiver", lostReceiver);
        TARGET.invoke(lostReceiver, "another", null);
    }

    static Object invoke(Object first, Object[] rest) {
        keep(0, 0, 0, (String) first);
        return null;
    }

    static void tested() {
        int sign = seed >> 31;
        int lostSize = seed | 1;
        tell("tested.sign", sign);
        tell("tested.lostSize", lostSize);
        if (sign == 0 && lostSize != 0)
            Probe.hold();
    }

    static void locked() {
        String[] names = {text};
        for (String lostName : names) {
            synchronized (lostName) {
                String held = lostName;
                tell("locked.held", held);
                Probe.hold();
            }
        }
    }

    static final String FIXED = "text-" + System.nanoTime();
    static String changing;

    static class Box {
        final String content = FIXED + "-first";
    }

    static void fields() throws Exception {
        changing = FIXED;
        load(new Box());
    }

    static void load(Box box) throws Exception {
        String fixed = FIXED;
        String lostStatic = changing;
        String lostFinal = box.content;
        tell("load.fixed", fixed);
        tell("load.lostStatic", lostStatic);
        tell("load.lostFinal", lostFinal);
        changing = "other";
        if (armed) {
            java.lang.reflect.Field field = Box.class.getDeclaredField("content");
            field.setAccessible(true);
            field.set(box, "other");
        }
        Probe.hold();
        Probe.use(box);
    }

    static class Late {
        static {
            keep(1, 2, 3, "other");
        }

        static void keep(int a, long b, double c, String d) {
            Dropped.keep(a, b, c, d);
        }
    }

    static void initializer() {
        int lostNumber = seed;
        tell("initializer.lostNumber", lostNumber);
        if (armed)
            Late.keep(lostNumber, 0, 0, null);
    }

    public static void main(String[] args) throws Exception {
        seed = Integer.parseInt(args[0]);
        text = "text-" + seed;
        Probe.stopAll(NAMES, name -> {
            try {
                Dropped.class.getDeclaredMethod(name).invoke(null);
            } catch (ReflectiveOperationException failure) {
                throw new AssertionError(failure);
            }
        }, turns -> armed = turns == Long.MAX_VALUE);
    }
}

/** Probe loads a class of this name. */
class Circle {}
