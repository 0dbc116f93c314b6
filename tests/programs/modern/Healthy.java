import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import jdk.jfr.Recording;

/** Makes the JVM use each signal that it needs in ordinary work. */
public class Healthy {
    static volatile long sum;

    /** The kernel raises SIGPIPE, which the JVM ignores. */
    static void brokenPipe() throws IOException {
        Pipe pipe = Pipe.open();
        pipe.source().close();
        try {
            pipe.sink().write(ByteBuffer.allocate(8));
        } catch (IOException expected) {
        }
    }

    /** NIO wakes the blocked reader with a real-time signal. */
    static void closeUnderReader() throws Exception {
        Pipe pipe = Pipe.open();
        Thread reader = new Thread(() -> {
            try {
                pipe.source().read(ByteBuffer.allocate(8));
            } catch (IOException expected) {
            }
        });
        reader.start();
        Thread.sleep(700);
        pipe.source().close();
        reader.join();
    }

    /** Flight Recorder suspends the threads that it samples with SIGUSR2. */
    static void sample() {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").with("period", "20 ms");
            recording.start();
            for (long end = System.nanoTime() + 700_000_000L; System.nanoTime() < end; )
                for (int i = 0; i < 100_000; i++) sum += i;
        }
    }

    public static void main(String[] args) throws Exception {
        brokenPipe();
        closeUnderReader();
        sample();
        System.out.println("FINISHED");
    }
}
