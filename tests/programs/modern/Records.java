import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

public final class Records {
    record Trip(String to, Duration time, List<Integer> stops) {}

    static Trip trip = new Trip("Bern", Duration.ofMinutes(95), List.of(3, 4));

    public static void main(String[] arguments) {
        System.out.println(trip + "\nREADY");
        while (true) {
            LockSupport.park();
        }
    }
}
