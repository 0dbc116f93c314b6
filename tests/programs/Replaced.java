import java.util.concurrent.locks.LockSupport;

/** A test redefines this with other lines and names while it runs. */
final class Replaced {
    static int stay(int before) {
        LockSupport.park(); // stay
        return before;
    }
}
