import java.io.File;

/** Once "go" exists, writes a field before and after a collection that moves its object. */
public class Meter {
    int level = 5;

    static void hold(Meter meter) throws Exception {
        System.out.println("READY");
        while (!new File("go").exists())
            Thread.sleep(10);
        meter.level = 1111;
        System.gc();
        meter.level = 2222;
        System.in.read();
        System.out.println(meter);
    }

    public static void main(String[] args) throws Exception {
        hold(new Meter());
    }
}
