import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

/** Ties its own collections and stacks into rings, as damage could. It must not collect garbage. */
public final class Cycles {
    private static Unsafe unsafe;

    static native void waitInARingOfSignalFrames();

    static native void waitUnderAnEndlessRule();

    static native void waitUnderALostFrame(int size);

    static long offset(Object holder, String name) {
        for (Class<?> each = holder.getClass(); ; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    return unsafe.objectFieldOffset(field);
                }
            }
        }
    }

    static Object get(Object holder, String name) {
        return unsafe.getObject(holder, offset(holder, name));
    }

    static void tie(Object node, String... links) {
        for (String link : links) {
            unsafe.putObject(node, offset(node, link), node);
        }
    }

    static <T> T endless(T collection) {
        unsafe.putInt(collection, offset(collection, "size"), Integer.MAX_VALUE);
        return collection;
    }

    static Map<Object, Object> holdingItself(Map<Object, Object> map) {
        map.put(0, map);
        return endless(map);
    }

    static void parkVirtualThread() throws Exception {
        Runnable park = LockSupport::park;
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, park);
        thread.setName("virtual");
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        tie(get(get(thread, "cont"), "tail"), "parent");
    }

    static void hold(Object wide, Object linked, Object hashed, Object ordered, Object tree) throws Exception {
        System.out.println("READY to read");
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);

        // Each of 200 lists holds all of them.
        List<List<Object>> wide = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            wide.add(new ArrayList<>());
        }
        wide.forEach(each -> each.addAll(wide));
        List<Object> linked = new LinkedList<>();
        linked.add(linked);
        tie(get(linked, "first"), "next");
        Map<Object, Object> hashed = holdingItself(new HashMap<>());
        tie(((Object[]) get(hashed, "table"))[0], "next");
        Map<Object, Object> ordered = holdingItself(new LinkedHashMap<>());
        tie(get(ordered, "head"), "after");
        Map<Object, Object> tree = holdingItself(new TreeMap<>());
        tie(get(tree, "root"), "left", "right");

        System.loadLibrary("cycles");
        if (args[0].equals("virtual")) {
            parkVirtualThread();
        } else if (args[0].equals("signals")) {
            new Thread(Cycles::waitInARingOfSignalFrames, "signals").start();
        } else if (args[0].equals("rule")) {
            new Thread(Cycles::waitUnderAnEndlessRule, "rule").start();
        } else if (args[0].equals("lost")) {
            new Thread(() -> waitUnderALostFrame(8), "lost").start();
        }
        hold(wide, endless(linked), hashed, ordered, tree);
    }
}
