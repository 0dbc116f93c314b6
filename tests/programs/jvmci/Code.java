import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import jdk.vm.ci.amd64.AMD64Kind;
import jdk.vm.ci.code.DebugInfo;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.code.Register;
import jdk.vm.ci.code.StackSlot;
import jdk.vm.ci.code.site.Call;
import jdk.vm.ci.code.site.DataPatch;
import jdk.vm.ci.code.site.Mark;
import jdk.vm.ci.code.site.Site;
import jdk.vm.ci.hotspot.HotSpotCompiledCode;
import jdk.vm.ci.hotspot.HotSpotCompiledNmethod;
import jdk.vm.ci.hotspot.HotSpotForeignCallTarget;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotVMConfigAccess;
import jdk.vm.ci.meta.Assumptions.Assumption;
import jdk.vm.ci.meta.InvokeTarget;
import jdk.vm.ci.meta.PlatformKind;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ValueKind;
import jdk.vm.ci.runtime.JVMCI;
import jdk.vm.ci.runtime.JVMCIBackend;

/** Assembles one x86-64 method, with a frame as Graal builds it, and installs it through JVMCI. */
final class Code {
    static final int FRAME_SIZE = 256;
    static final int RELEASE = Runtime.version().feature();
    static final JVMCIBackend BACKEND = JVMCI.getRuntime().getHostJVMCIBackend();
    static final HotSpotVMConfigAccess CONFIG =
            new HotSpotVMConfigAccess(HotSpotJVMCIRuntime.runtime().getConfigStore());

    static final class Kind extends ValueKind<Kind> {
        Kind(PlatformKind kind) {
            super(kind);
        }

        @Override
        public Kind changeType(PlatformKind kind) {
            return new Kind(kind);
        }
    }

    final HotSpotResolvedJavaMethod method;
    final List<Site> sites = new ArrayList<>();
    private final ByteBuffer bytes = ByteBuffer.allocate(4096).order(ByteOrder.LITTLE_ENDIAN);
    private final List<String> places = new ArrayList<>();

    Code(Class<?> holder, String name) {
        method = method(holder, name);
    }

    static HotSpotResolvedJavaMethod method(Class<?> holder, String name) {
        for (Method each : holder.getDeclaredMethods()) {
            if (each.getName().equals(name)) {
                return (HotSpotResolvedJavaMethod) BACKEND.getMetaAccess().lookupJavaMethod(each);
            }
        }
        throw new IllegalArgumentException(name);
    }

    static StackSlot slot(AMD64Kind kind, int offset) {
        return StackSlot.get(new Kind(kind), offset, false);
    }

    static long datum(String name) {
        return CONFIG.getFieldValue("CompilerToVM::Data::" + name, Long.class);
    }

    int here() {
        return bytes.position();
    }

    /** Tells the test about the current offset. */
    void place(String name) {
        places.add("\"" + name + "\":" + here());
    }

    Code emit(int... values) {
        for (int each : values) {
            bytes.put((byte) each);
        }
        return this;
    }

    Code int32(int value) {
        bytes.putInt(value);
        return this;
    }

    void align(int multiple, int ahead) {
        while ((here() + ahead) % multiple != 0) {
            emit(0x90);
        }
    }

    void mark(String name) {
        place(name);
        sites.add(new Mark(here(), CONFIG.getConstant("CodeInstaller::" + name, Integer.class)));
    }

    void load(Register to, long value) {
        emit(0x48 | to.encoding >> 3, 0xb8 | to.encoding & 7).bytes.putLong(value);
    }

    /** Stores rax, or with REGISTER 6 rsi. */
    void store(int register, int offset) {
        emit(0x48, 0x89, 0x84 | register << 3, 0x24).int32(offset);
    }

    void call(InvokeTarget target, int opcode, DebugInfo info) {
        sites.add(new Call(target, here(), 5, true, info));
        emit(opcode).int32(0);
    }

    void callRuntime(String name, int opcode) {
        call(new HotSpotForeignCallTarget(datum(name)) {}, opcode, null);
    }

    /** KIND is a mark such as INVOKESTATIC. */
    void invoke(String kind, ResolvedJavaMethod target, DebugInfo info) {
        boolean hasCache = kind.equals("INVOKEVIRTUAL") || kind.equals("INVOKEINTERFACE");
        align(4, hasCache ? 11 : 1);
        mark(kind);
        if (hasCache) {
            emit(0x48, 0xb8).bytes.putLong(-1);
        }
        place("call " + kind);
        call(target, 0xe8, info);
        place("after " + kind);
        emit(0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0);
    }

    /** Leaves the polling page in rax. */
    void loadPollingPage() {
        String holder = RELEASE >= 24 ? "Thread" : "JavaThread";
        int offset = RELEASE == 11
                ? CONFIG.getFieldOffset("Thread::_polling_page", Integer.class)
                : CONFIG.getFieldOffset(holder + "::_poll_data", Integer.class) + 8;
        emit(0x49, 0x8b, 0x87).int32(offset);
    }

    void prologue(String entry) {
        align(8, 0);
        mark(entry);
        emit(0x89, 0x84, 0x24).int32(-0x14000);
        emit(0x48, 0x81, 0xec).int32(FRAME_SIZE - 8);
        store(5, FRAME_SIZE - 16);
        if (RELEASE >= 21) {
            align(4, 0);
            mark("ENTRY_BARRIER_PATCH");
            String guard = "CompilerToVM::Data::thread_disarmed_guard_value_offset";
            emit(0x41, 0x81, 0x7f, CONFIG.getFieldValue(guard, Integer.class)).int32(0).emit(0x74, 5);
            callRuntime("nmethod_entry_barrier", 0xe8);
        }
        mark("FRAME_COMPLETE");
    }

    /** Graal's is a call, which release 25 no longer accepts. */
    void deoptimizationHandler(String mark) {
        mark(mark);
        if (RELEASE >= 25) {
            emit(0xe8).int32(0).emit(0x48, 0x83, 0x2c, 0x24, 5);
        }
        callRuntime("SharedRuntime_deopt_blob_unpack", RELEASE >= 25 ? 0xe9 : 0xe8);
        emit(0xf4);
    }

    /** Prints CODE and a JSON object of the name, the start and each place's offset. */
    InstalledCode install(String name, int entryBci, Assumption... assumptions) {
        mark("EXCEPTION_HANDLER_ENTRY");
        emit(0xf4);
        deoptimizationHandler("DEOPT_HANDLER_ENTRY");
        HotSpotCompiledNmethod compiled = new HotSpotCompiledNmethod(
                name, bytes.array(), here(), sites.toArray(new Site[0]), assumptions,
                new ResolvedJavaMethod[] {method}, new HotSpotCompiledCode.Comment[0], new byte[0],
                16, new DataPatch[0], false, FRAME_SIZE, slot(AMD64Kind.QWORD, FRAME_SIZE - 24),
                method, entryBci, method.allocateCompileId(entryBci), 0, false);
        InstalledCode installed = BACKEND.getCodeCache().addCode(method, compiled, null, null);
        System.out.println("CODE {\"name\":" + Shown.json(name) + ",\"start\":" + installed.getStart()
                + "," + String.join(",", places) + "}");
        return installed;
    }
}
