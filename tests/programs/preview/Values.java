import java.util.concurrent.locks.LockSupport;

/** Value objects in each form that JDK 28 gives them under --enable-preview. */
public class Values {
    static value class Point {
        short x, y;

        Point(int x, int y) {
            this.x = (short) x;
            this.y = (short) y;
        }
    }

    /** It has more fields than there are registers, so to pass it extends the stack. */
    static value class Wide {
        long a, b, c, d, e, f, g, h;

        Wide(long n) {
            a = n; b = n + 1; c = n + 2; d = n + 3; e = n + 4; f = n + 5; g = n + 6; h = n + 7;
        }
    }

    static class Holder {
        String before = "first";
        Integer count = 1234567;
        Point corner = new Point(3, 4);
        Point[] path = {new Point(5, 6), null};
        int after = 99;
    }

    static volatile long sink;
    static volatile boolean armed;

    static void hold() {
        if (armed) {
            System.out.println("READY");
            while (true)
                LockSupport.park();
        }
    }

    static long scalarized(Wide wide, Point present, Point absent, Holder holder, Point[] points) {
        Holder unallocated = new Holder();
        hold(); // hold
        return wide.a + wide.b + wide.c + wide.d + wide.e + wide.f + wide.g + wide.h + holder.after
            + (present == null ? 0 : present.x + present.y) + (absent == null ? 0 : absent.x + absent.y)
            + points.length + unallocated.after;
    }

    static long caller(long n, Point present, Point absent, Holder holder) {
        return scalarized(new Wide(n), present, absent, holder, holder.path) + n; // call
    }

    public static void main(String[] args) {
        Holder holder = new Holder();
        Point point = new Point(7, 8);
        boolean spins = args.length > 0;
        for (long i = 0; spins || i < 30_000; i++) {
            sink = caller(i, i % 3 == 0 ? null : point, i % 2 == 0 ? null : point, holder);
            if (spins && i == 30_000)
                System.out.println("READY");
        }
        armed = true;
        sink = caller(1000, point, null, holder); // last
    }
}
