package shop;

final class Cart {
    private final String owner;
    private final String sku;
    private final int count;

    Cart(String owner, String sku, int count) {
        this.owner = owner;
        this.sku = sku;
        this.count = count;
    }

    long total() {
        long goods = price(sku, count);
        return goods + owner.length();
    }

    private static long price(String sku, int count) {
        double discount = count / 20.0;
        Money price = new Money(1250, 2);
        long surcharge = Pricing.quote(sku);
        return (long) (price.times(count) * (1 - discount)) + surcharge + sku.length();
    }
}
