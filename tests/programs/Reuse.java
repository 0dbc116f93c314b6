import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Consumer;

/** Runs First, has it unloaded, and runs Second, whose code takes the same place. */
public class Reuse {
    static int left;

    public static class First implements Consumer<Object> {
        public void accept(Object first) {
            ((Runnable) first).run();
        }
    }

    public static class Second implements Consumer<Object> {
        public void accept(Object second) {
            ((Runnable) second).run();
        }
    }

    @SuppressWarnings("unchecked")
    static void runAlone(String name) throws Exception {
        URL[] path = {Reuse.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Consumer<Object> task = (Consumer<Object>) loader.loadClass(name).getConstructor().newInstance();
            for (left = 5000; left >= 0; left--) {
                task.accept((Runnable) () -> Session.visit(left == 0, null, null, null));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("session");
        runAlone("Reuse$First");
        System.gc();
        System.gc();
        runAlone("Reuse$Second");
    }
}
