package shop;

final class Pricing {
    static native long quote(String sku);
}
