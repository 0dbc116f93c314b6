import static jdk.vm.ci.amd64.AMD64Kind.DOUBLE;
import static jdk.vm.ci.amd64.AMD64Kind.DWORD;
import static jdk.vm.ci.amd64.AMD64Kind.QWORD;
import static jdk.vm.ci.amd64.AMD64Kind.SINGLE;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import jdk.vm.ci.amd64.AMD64;
import jdk.vm.ci.amd64.AMD64Kind;
import jdk.vm.ci.code.*;
import jdk.vm.ci.code.site.*;
import jdk.vm.ci.hotspot.*;
import jdk.vm.ci.meta.*;

/**
 * Installs code with chosen debug info, and stops a thread at a call and another at a poll. After a
 * line of input it has the VM deoptimize the first, and prints what that found. Usage: SEED
 */
public final class Installed {
    static class Base { byte small; long wide; }

    static final class Link extends Base { Object next; int number; short half; }

    static final class Pair { int low; int high; }

    interface Face { void face(); }

    abstract static class Shape implements Face { void draw() {} }

    static final class Square extends Shape { public void face() {} }

    private static final Semaphore arrived = new Semaphore(0);
    private static final Semaphore released = new Semaphore(0);
    private static final MutableCallSite SITE =
            new MutableCallSite(MethodHandles.constant(int.class, 1));
    private static final List<Object> kept = new ArrayList<>();
    private static final List<VirtualObject> virtuals = new ArrayList<>();
    private static int seed;
    private static long wide;

    // The installed code stands for these. Their parameters are the locals that it describes.

    static void atCall(Object reference, Object narrow, int anInt, long aLong, float aFloat,
            double aDouble, int intConstant, long longConstant, float floatConstant,
            double doubleConstant, Object constant, Object none, int dead, Object link, Object text,
            Object box, Object pair, Object ints, Object bytes, Object halves) {
        inlined(0);
        System.out.println("SEEN " + Shown.json(new Object[] {reference, narrow, anInt, aLong, aFloat,
            aDouble, intConstant, longConstant, floatConstant, doubleConstant, constant, none, dead,
            link, text, box, pair, ints, bytes, halves}) + " " + Thread.holdsLock(link));
        hold();
    }

    static void inlined(int inner) {
        hold();
    }

    static void hold() {
        arrived.release();
        released.acquireUninterruptibly();
    }

    static void atPoll(Object reference, Object narrow, int anInt, long aLong, float aFloat,
            double aDouble, float floatAsBits, Object pair, Object bytes, Object halves) {}

    void marked() {
        hold();
    }

    private static ResolvedJavaType type(Class<?> type) {
        return Code.BACKEND.getMetaAccess().lookupJavaType(type);
    }

    private static JavaConstant constant(Object value) {
        return ((HotSpotConstantReflectionProvider) Code.BACKEND.getConstantReflection()).forObject(value);
    }

    private static RegisterValue in(Register register, AMD64Kind kind) {
        return register.asValue(new Code.Kind(kind));
    }

    private static VirtualObject virtual(Class<?> type) {
        boolean isBox = type == Integer.class && Code.RELEASE >= 17;
        virtuals.add(isBox ? VirtualObject.get(type(type), virtuals.size(), true)
                           : VirtualObject.get(type(type), virtuals.size()));
        return virtuals.get(virtuals.size() - 1);
    }

    /** KINDS has a descriptor's letter for each value, or - for one that a wider one covers. */
    private static VirtualObject fill(VirtualObject object, String kinds, JavaValue... values) {
        object.setValues(values, kinds.chars()
                .mapToObj(each -> each == '-' ? JavaKind.Illegal
                        : JavaKind.fromTypeString(each == 'L' ? "Lx;" : "" + (char) each))
                .toArray(JavaKind[]::new));
        return object;
    }

    /** In the order that this JVM lists the fields, with 0 for those that are not named. */
    private static VirtualObject fill(VirtualObject object, Map<String, JavaValue> named) {
        ResolvedJavaField[] fields = object.getType().getInstanceFields(true);
        JavaKind[] kinds = new JavaKind[fields.length];
        JavaValue[] values = new JavaValue[fields.length];
        for (int i = 0; i < fields.length; i++) {
            kinds[i] = fields[i].getJavaKind().getStackKind();
            values[i] = named.getOrDefault(fields[i].getName(), JavaConstant.defaultForKind(kinds[i]));
        }
        object.setValues(values, kinds);
        return object;
    }

    /** Eight bytes that hold one long, then one of their own. JDK 11 has no such thing. */
    private static JavaValue packedBytes(JavaValue value) {
        JavaValue[] values = new JavaValue[9];
        Arrays.fill(values, Value.ILLEGAL);
        values[0] = value;
        values[8] = JavaConstant.forInt(-7);
        return Code.RELEASE < 17 ? JavaConstant.NULL_POINTER : fill(virtual(byte[].class), "J-------I", values);
    }

    private static BytecodeFrame frame(BytecodeFrame caller, ResolvedJavaMethod method,
            boolean duringCall, List<JavaValue> locks, JavaValue... parameters) {
        List<JavaValue> values = new ArrayList<>();
        List<JavaKind> kinds = new ArrayList<>();
        for (int i = 0; i < parameters.length; i++) {
            JavaKind kind = method.isStatic() ? method.getSignature().getParameterKind(i) : JavaKind.Object;
            values.add(parameters[i]);
            kinds.add(parameters[i] == Value.ILLEGAL ? JavaKind.Illegal : kind);
            if (kind.needsTwoSlots()) {
                values.add(Value.ILLEGAL);
                kinds.add(JavaKind.Illegal);
            }
        }
        values.addAll(locks);
        int bci = method.getName().equals("atCall") ? 1 : 0;
        return new BytecodeFrame(caller, method, bci, false, duringCall,
                values.toArray(new JavaValue[0]), kinds.toArray(new JavaKind[0]), kinds.size(), 0,
                locks.size());
    }

    /** ROOTS are none, or a whole reference and a compressed one. */
    private static DebugInfo info(BytecodeFrame frame, Location... roots) {
        DebugInfo info = new DebugInfo(frame, virtuals.toArray(new VirtualObject[0]));
        virtuals.clear();
        info.setReferenceMap(new HotSpotReferenceMap(roots, new Location[roots.length],
                Arrays.copyOf(new int[] {8, 4}, roots.length), 8));
        return info;
    }

    private static long[] primitiveBits() {
        return new long[] {-seed, wide, Float.floatToRawIntBits(seed / 2f),
            Double.doubleToRawLongBits(seed / 8.0)};
    }

    private static void compressRdx(Code code) {
        String shift = "CompilerToVM::Data::Universe_narrow_oop_shift";
        code.emit(0x48, 0xc1, 0xea, Code.CONFIG.getFieldValue(shift, Integer.class));
    }

    private static InstalledCode installAtCall() {
        Code code = new Code(Installed.class, "atCall");
        code.prologue("VERIFIED_ENTRY");
        compressRdx(code);
        code.store(6, 0);
        code.store(2, 8);
        for (int i = 0; i < 4; i++) {
            code.load(AMD64.rax, primitiveBits()[i]);
            code.store(0, 16 + 8 * i);
        }
        StackSlot anInt = Code.slot(DWORD, 16);
        StackSlot aLong = Code.slot(QWORD, 24);
        VirtualObject link = virtual(Link.class);
        VirtualObject other = fill(virtual(Link.class), Map.of("next", link, "number", JavaConstant.forInt(2)));
        fill(link, Map.of("next", other, "number", anInt, "wide", aLong,
                "small", JavaConstant.forInt(-3), "half", JavaConstant.forInt(-300)));
        List<JavaValue> locks = List.of(new StackLockValue(link, Code.slot(QWORD, 64), true),
                new StackLockValue(constant(SITE), Code.slot(QWORD, 80), true));
        BytecodeFrame outer = frame(null, code.method, true, locks,
                Code.slot(QWORD, 0), Code.slot(DWORD, 8), anInt, aLong, Code.slot(SINGLE, 32),
                Code.slot(DOUBLE, 40), JavaConstant.forInt(seed), JavaConstant.forLong(-wide),
                JavaConstant.forFloat(1.5f), JavaConstant.forDouble(-seed / 4.0), constant("fixed"),
                JavaConstant.NULL_POINTER, Value.ILLEGAL, link,
                fill(virtual(String.class), Map.of("value", constant(new byte[] {'h', 'i'}))),
                fill(virtual(Integer.class), "I", anInt),
                fill(virtual(Pair.class), "J", aLong),
                fill(virtual(int[].class), "JI", JavaConstant.forLong(wide), anInt),
                packedBytes(aLong),
                fill(virtual(long[].class), "IJ", anInt, aLong));
        BytecodeFrame inner = frame(outer, Code.method(Installed.class, "inlined"), true, List.of(), anInt);
        code.invoke("INVOKESTATIC", Code.method(Installed.class, "hold"),
                info(inner, Location.stack(0), Location.stack(8)));
        code.emit(0xf4);
        return code.install("at a call, by hand", -1);
    }

    private static InstalledCode installAtPoll() {
        Code code = new Code(Installed.class, "atPoll");
        code.prologue("VERIFIED_ENTRY");
        compressRdx(code);
        Register[] holders = {AMD64.rbx, AMD64.r13, AMD64.r8, AMD64.r9};
        for (int i = 0; i < 4; i++) {
            code.load(holders[i], primitiveBits()[i]);
        }
        code.emit(0x66, 0x49, 0x0f, 0x6e, 0xc8).emit(0x66, 0x49, 0x0f, 0x6e, 0xd1); // to xmm1, xmm2
        int loop = code.here();
        code.loadPollingPage();
        code.mark("POLL_FAR");
        RegisterValue anInt = in(AMD64.rbx, DWORD);
        RegisterValue aLong = in(AMD64.r13, QWORD);
        BytecodeFrame frame = frame(null, code.method, false, List.of(),
                in(AMD64.rsi, QWORD), in(AMD64.rdx, DWORD), anInt, aLong, in(AMD64.xmm1, SINGLE),
                in(AMD64.xmm2, DOUBLE), in(AMD64.r8, DWORD), fill(virtual(Pair.class), "J", aLong),
                packedBytes(aLong), fill(virtual(long[].class), "IJ", anInt, aLong));
        code.sites.add(new Infopoint(code.here(),
                info(frame, Location.register(AMD64.rsi), Location.register(AMD64.rdx)),
                InfopointReason.SAFEPOINT));
        code.emit(0x85, 0x00).emit(0xeb, loop - code.here() - 2);
        return code.install("poll", -1);
    }

    private static DebugInfo plainInfo(Code code, boolean duringCall) {
        return info(frame(null, code.method, duringCall, List.of(), Value.ILLEGAL));
    }

    /** This one is never run. */
    private static InstalledCode installMarked() {
        Code code = new Code(Installed.class, "marked");
        code.mark("UNVERIFIED_ENTRY");
        code.emit(0x90);
        code.prologue("VERIFIED_ENTRY");
        code.invoke("INVOKESTATIC", Code.method(Installed.class, "hold"), plainInfo(code, true));
        int caught = code.here() - 8;
        code.invoke("INVOKESPECIAL", code.method, plainInfo(code, true));
        code.invoke("INVOKEVIRTUAL", Code.method(Shape.class, "draw"), plainInfo(code, true));
        code.invoke("INVOKEINTERFACE", Code.method(Face.class, "face"), plainInfo(code, true));
        code.place("object");
        code.sites.add(new DataPatch(code.here(), new ConstantReference((VMConstant) constant(SITE))));
        code.load(AMD64.rax, 0);
        code.place("fault");
        code.sites.add(new Infopoint(code.here(), plainInfo(code, false), InfopointReason.IMPLICIT_EXCEPTION));
        code.emit(0x8b, 0x00);
        if (Code.RELEASE >= 17) {
            code.place("dispatched fault");
            code.sites.add(Dispatch.to(code.here(), code.here() + 2, plainInfo(code, false)));
            code.emit(0x8b, 0x00).place("dispatch");
        }
        code.emit(0x90).place("handler");
        code.sites.add(new jdk.vm.ci.code.site.ExceptionHandler(caught, code.here()));
        code.mark("POLL_FAR");
        code.sites.add(new Infopoint(code.here(), plainInfo(code, false), InfopointReason.SAFEPOINT));
        code.emit(0x85, 0x00).mark("POLL_RETURN_FAR");
        code.emit(0x85, 0x00, 0xc3);
        if (Code.CONFIG.getConstant("CodeInstaller::DEOPT_MH_HANDLER_ENTRY", Integer.class, -1) >= 0) {
            code.deoptimizationHandler("DEOPT_MH_HANDLER_ENTRY");
        }
        ResolvedJavaMethod draw = Code.method(Shape.class, "draw");
        return code.install("marks", -1,
                new Assumptions.LeafType(type(Pair.class)),
                new Assumptions.ConcreteSubtype(type(Shape.class), type(Square.class)),
                new Assumptions.ConcreteMethod(draw, type(Shape.class), draw),
                new Assumptions.NoFinalizableSubclass(type(Base.class)),
                new Assumptions.CallSiteTargetValue(constant(SITE), constant(SITE.getTarget())));
    }

    /** Apart, so that JDK 11 never has to load what it lacks. */
    private static final class Dispatch {
        static Site to(int fault, int target, DebugInfo info) {
            return new ImplicitExceptionDispatch(fault, target, info);
        }
    }

    private static InstalledCode installLoopEntry() {
        Code code = new Code(Installed.class, "inlined");
        code.prologue("OSR_ENTRY");
        code.mark("VERIFIED_ENTRY");
        code.emit(0xf4).align(8, 0);
        return code.install("exactly8", 0);
    }

    private static Thread start(String name, InstalledCode code) {
        Class<?>[] types = Arrays.stream(Installed.class.getDeclaredMethods())
                .filter(each -> each.getName().equals(name)).findAny().get().getParameterTypes();
        Object[] arguments = Arrays.stream(types).map(each -> Array.get(Array.newInstance(each, 1), 0)).toArray();
        arguments[0] = "whole" + seed;
        arguments[1] = "narrow" + seed;
        Thread thread = new Thread(() -> {
            try {
                arrived.release();
                code.executeVarargs(arguments);
            } catch (InvalidInstalledCodeException invalid) {
                throw new IllegalStateException(invalid);
            }
        }, name);
        thread.start();
        arrived.acquireUninterruptibly();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        seed = Integer.parseInt(args[0]);
        wide = seed * -0x123456789L;
        System.loadLibrary("probe");
        kept.addAll(List.of(new Link(), new Pair(), new Square()));
        InstalledCode atCall = installAtCall();
        InstalledCode atPoll = installAtPoll();
        kept.addAll(List.of(atCall, atPoll, installMarked(), installLoopEntry()));
        Thread waiter = start("atCall", atCall);
        arrived.acquire();
        Thread spinner = start("atPoll", atPoll);
        while (waiter.getState() != Thread.State.WAITING
                || !spinner.getStackTrace()[0].getMethodName().equals("atPoll")) {
            Thread.sleep(1);
        }
        Probe.suspend(spinner);
        System.gc();
        System.out.println("READY");
        System.in.read();
        atCall.invalidate();
        System.out.println("INVALIDATED");
        System.in.read();
        released.release();
        System.in.read();
    }
}
