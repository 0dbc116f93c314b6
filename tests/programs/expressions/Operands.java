package expressions;

/** A test puts random expressions over these fields in place of the comment in main(). */
public class Operands {
    static final int SMALL = 100, LARGE = 70000;
    static boolean yes = true, no;
    static byte b = -128, b2 = 77;
    static char c = '\uffff', c2 = 'a';
    static short s = -32768, s2 = 12345;
    static int i = Integer.MIN_VALUE, i2 = -1, i3 = 33, zero;
    static long l = Long.MIN_VALUE, l2 = 9007199791611905L, l3 = -65;
    static float f = 0.1f, f2 = Float.NaN, f3 = 3.4e38f;
    static double d = -0.0, d2 = 2147483648.5, d3 = Double.NEGATIVE_INFINITY;
    static Boolean boxedYes = true;
    static Byte boxedByte = -3;
    static Character boxedChar = 'z';
    static Short boxedShort = 300;
    static Integer boxedInt = 1000, absent;
    static Long boxedLong = 1L << 40;
    static Float boxedFloat = -2.5f;
    static Double boxedDouble = 1e-320;
    static short[] shorts = {5, -6, 7};
    static Operands some = new Operands(), none;
    long count = 12;
    float ratio = 0.75f;

    public static void main(String[] args) throws Exception {
        // EXPRESSIONS
        Report.await();
    }
}
