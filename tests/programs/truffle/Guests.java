import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameSlotKind;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.IndirectCallNode;
import com.oracle.truffle.api.nodes.RootNode;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Guest functions with no language: outer calls middle, which inlines the leaf.
 *
 * <p>Usage: Guests hold|busy|collect SEED. With hold, one thread stops in compiled guests and one
 * in guests that were never compiled. With collect, the JVM spends half its time collecting.
 */
public final class Guests {
    private static final String LEAF = "leaf; Zo\u00eb <1>";
    private static final Semaphore arrived = new Semaphore(0);
    private static volatile boolean armed;

    @TruffleBoundary
    static void hold() {
        if (armed) {
            arrived.release();
            while (true) {
                LockSupport.park();
            }
        }
    }

    abstract static class Function extends RootNode {
        private final String name;

        Function(String name, String... slots) {
            super(null, describe(slots));
            this.name = name;
        }

        private static FrameDescriptor describe(String[] slots) {
            FrameDescriptor.Builder builder = FrameDescriptor.newBuilder();
            for (String slot : slots) {
                boolean isStatic = "untyped".equals(slot);
                builder.addSlot(isStatic ? FrameSlotKind.Static : FrameSlotKind.Illegal, slot, null);
            }
            return builder.build();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static final class Leaf extends Function {
        Leaf() {
            super(LEAF, "count", "big", "ratio", "part", "flag", "tiny", "label", "gone", null,
                    "untyped");
            getFrameDescriptor().findOrAddAuxiliarySlot("extra");
        }

        @Override
        public Object execute(VirtualFrame frame) {
            int seed = (int) frame.getArguments()[0];
            frame.setInt(0, -seed);
            frame.setLong(1, seed * 1000003L);
            frame.setDouble(2, seed / 8.0);
            frame.setFloat(3, seed / 2f);
            frame.setBoolean(4, seed > 0);
            frame.setByte(5, (byte) seed);
            frame.setObject(6, frame.getArguments()[1]);
            frame.clear(7);
            frame.setInt(8, 77);
            frame.setIntStatic(9, seed);
            frame.setAuxiliarySlot(0, frame.getArguments()[1]);
            hold();
            return frame.getInt(0) + (int) frame.getLong(1) + (int) frame.getDouble(2) & 63;
        }
    }

    static final class Middle extends Function {
        @Child private DirectCallNode callee;

        Middle(CallTarget target) {
            super("middle", "saved");
            callee = Truffle.getRuntime().createDirectCallNode(target);
        }

        @Override
        public Object execute(VirtualFrame frame) {
            int seed = (int) frame.getArguments()[0];
            frame.setInt(0, seed * 2);
            return (int) callee.call(seed + 1, frame.getArguments()[1]) + frame.getInt(0) & 63;
        }
    }

    static final class Outer extends Function {
        @Child private IndirectCallNode call = Truffle.getRuntime().createIndirectCallNode();
        private CallTarget target;

        Outer(CallTarget target) {
            super("outer", "saved");
            this.target = target;
        }

        @Override
        public Object execute(VirtualFrame frame) {
            int seed = (int) frame.getArguments()[0];
            frame.setLong(0, seed * 3L);
            Object result = call.call(target, seed + 1, frame.getArguments()[1]);
            return (int) result + (int) frame.getLong(0) & 63;
        }
    }

    /** Truffle keeps a function's name only once it has been asked for it. */
    private static CallTarget program(boolean namesAll) {
        CallTarget leaf = new Leaf().getCallTarget();
        CallTarget middle = new Middle(leaf).getCallTarget();
        CallTarget outer = new Outer(middle).getCallTarget();
        System.out.println(namesAll ? List.of(outer, middle, leaf) : outer);
        return outer;
    }

    private static void stopIn(String name, CallTarget target, int seed) throws Exception {
        Thread thread = new Thread(() -> target.call(seed, "text" + seed), name);
        thread.start();
        arrived.acquire();
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
    }

    private static void calls(CallTarget target, int seed, int count) {
        for (int i = 0; i < count; i++) {
            target.call(seed + i % 100, "text");
        }
    }

    public static void main(String[] args) throws Exception {
        int seed = Integer.parseInt(args[1]);
        CallTarget hot = program(Boolean.getBoolean("namesAll"));
        calls(hot, seed, 40000);
        if (args[0].equals("busy")) {
            System.out.println("READY");
            while (true) {
                calls(hot, seed, 100);
            }
        }
        while (args[0].equals("collect")) {
            long start = System.nanoTime();
            System.gc();
            long length = System.nanoTime() - start;
            System.out.println("READY");
            LockSupport.parkNanos(length);
        }
        CallTarget cold = program(false);
        armed = true;
        stopIn("hot", hot, seed);
        stopIn("cold", cold, seed);
        System.gc();
        System.out.println("READY");
        System.in.read();
        System.exit(0);
    }
}
