import java.io.File;
import java.lang.reflect.Field;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

/** Dies, or waits, in the way that its argument names. */
public class Crashes {
    static final Unsafe UNSAFE = unsafe();
    static final List<Object> kept = new ArrayList<>();
    static long total;

    static native void store();

    static native void freeTwice();

    static native void storeAfterThrow();

    static native void await();

    static void exhaust() {
        for (;;)
            kept.add(new long[1 << 20]);
    }

    static void record(long value) {
        total += value;
    }

    static void audit(long value) {
        record(value);
    }

    static void poke(long address, long value) {
        UNSAFE.putLong(address, value);
    }

    static void update(long address, long value) {
        poke(address, value);
        audit(value);
    }

    static void transfer(long address, long value) {
        record(value);
        poke(address, value);
        audit(value);
    }

    static void settle(long address, long value) {
        transfer(address, value);
    }

    /** The next safepoint is in audit(), which is never entered. */
    static void beforeInlined() {
        long block = UNSAFE.allocateMemory(8);
        for (int i = 50000; i >= 0; i--)
            update(i > 0 ? block : 24, i);
    }

    /** Here the safepoints on both sides are in transfer(). */
    static void withinInlined() {
        long block = UNSAFE.allocateMemory(8);
        for (int i = 50000; i >= 0; i--)
            settle(i > 0 ? block : 24, i);
    }

    static void copy(long from, long to) {
        UNSAFE.copyMemory(from, to, 4096);
    }

    static void inStub() {
        long block = UNSAFE.allocateMemory(8192);
        for (int i = 50000; i >= 0; i--)
            copy(i > 0 ? block : 4096, block + 4096);
    }

    static void withManyMappings() throws Exception {
        Path file = Files.write(new File(new String(new char[200]).replace('\0', 'x')).toPath(), new byte[4096]);
        try (FileChannel channel = FileChannel.open(file)) {
            for (int i = 0; i < 16000; i++)
                kept.add(channel.map(FileChannel.MapMode.READ_ONLY, 0, 4096));
        }
        store();
    }

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(new File(System.getProperty("java.library.path"), "libcrashes.so").getPath());
        System.out.println("READY");
        Crashes.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
