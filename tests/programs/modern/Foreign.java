import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Calls C's qsort through the foreign function API, which calls Java, which calls C's pause. */
public final class Foreign {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle PAUSE = find("pause", FunctionDescriptor.ofVoid());
    private static final MethodHandle QSORT = find("qsort", FunctionDescriptor.ofVoid(
            ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));
    private static boolean pauses;

    static MethodHandle find(String name, FunctionDescriptor type) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), type);
    }

    static int compare(MemorySegment left, MemorySegment right) {
        try {
            while (pauses) {
                System.out.println("READY");
                PAUSE.invokeExact();
            }
            return 0;
        } catch (Throwable failure) {
            throw new AssertionError(failure);
        }
    }

    static int sort(int marker, MemorySegment numbers, MemorySegment comparator) throws Throwable {
        QSORT.invokeExact(numbers, 2L, 4L, comparator); // sort
        return marker;
    }

    public static void main(String[] args) throws Throwable {
        FunctionDescriptor type =
                FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS);
        MethodHandle compare = MethodHandles.lookup().findStatic(Foreign.class, "compare", type.toMethodType());
        MemorySegment comparator = LINKER.upcallStub(compare, type, Arena.global());
        MemorySegment numbers = Arena.global().allocate(8);
        for (int round = 0; ; round++) {
            if (round == 30000) {
                pauses = args[0].equals("pause");
                System.out.println(pauses ? "" : "READY");
            }
            sort(4711, numbers, comparator);
        }
    }
}
