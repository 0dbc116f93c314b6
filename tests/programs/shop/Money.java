package shop;

final class Money {
    private final long cents;
    private final int scale;

    Money(long cents, int scale) {
        this.cents = cents;
        this.scale = scale;
    }

    long times(int count) {
        return cents * count * scale / 2;
    }
}
