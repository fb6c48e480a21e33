import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * Presents the publishers of a Go process as Java ones; bridge/main.go has the protocol. It enforces no rule and
 * filters no signal, not even after a cancel, since that would hide the faults that the TCK looks for.
 */
final class Bridge implements AutoCloseable {
  private final Process process;
  private final PrintWriter commands;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, Consumer<String[]>> listeners = new ConcurrentHashMap<>();

  Bridge(String executable) throws IOException {
    process = new ProcessBuilder(executable).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    commands = new PrintWriter(process.getOutputStream(), true, StandardCharsets.UTF_8);
    Thread reader = new Thread(this::dispatch, "bridge");
    reader.setDaemon(true);
    reader.start();
  }

  Publisher<Long> create(String name, long elements) {
    long publisher = ids.incrementAndGet();
    commands.println("create " + publisher + " " + elements + " " + name);
    return subscriber -> {
      long id = ids.incrementAndGet();
      if (subscriber == null) {
        subscribeNil(id, publisher);
        return;
      }
      listeners.put(id, new Link(id, subscriber));
      commands.println("subscribe " + id + " " + publisher);
    };
  }

  private void subscribeNil(long id, long publisher) {
    CompletableFuture<String[]> answer = new CompletableFuture<>();
    listeners.put(id, answer::complete);
    commands.println("subscribe-nil " + id + " " + publisher);
    if (answer.orTimeout(5, TimeUnit.SECONDS).join()[0].equals("panicked")) {
      throw new NullPointerException("Subscribe panicked");
    }
  }

  private void dispatch() {
    try (BufferedReader signals = process.inputReader(StandardCharsets.UTF_8)) {
      for (String line; (line = signals.readLine()) != null; ) {
        String[] signal = line.split(" ", 3);
        try {
          listeners.get(Long.valueOf(signal[1])).accept(signal);
        } catch (AssertionError recorded) {
          // The TCK's subscribers record a failure before they throw it; later checks still need this thread.
          System.err.println(line + ": " + recorded.getMessage());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException, InterruptedException {
    commands.close();
    if (!process.waitFor(10, TimeUnit.SECONDS) || process.exitValue() != 0) {
      process.destroyForcibly();
      throw new IOException("the Go process did not end cleanly");
    }
  }

  private final class Link implements Subscription, Consumer<String[]> {
    private final long id;
    private final WeakReference<Subscriber<? super Long>> target;
    // Cleared on cancel for rule 3.13. While the TCK holds the subscriber, late signals still reach it.
    private volatile Subscriber<? super Long> keepAlive;

    Link(long id, Subscriber<? super Long> subscriber) {
      this.id = id;
      target = new WeakReference<>(subscriber);
      keepAlive = subscriber;
    }

    @Override
    public void request(long n) {
      commands.println("request " + id + " " + n);
    }

    @Override
    public void cancel() {
      keepAlive = null;
      commands.println("cancel " + id + " 0");
    }

    @Override
    public void accept(String[] signal) {
      Subscriber<? super Long> subscriber = target.get();
      if (subscriber == null) {
        return;
      }
      switch (signal[0]) {
        case "subscribed" -> subscriber.onSubscribe(this);
        case "next" -> subscriber.onNext(Long.valueOf(signal[2]));
        case "complete" -> subscriber.onComplete();
        case "invalid" -> subscriber.onError(new IllegalArgumentException(signal[2]));
        case "error" -> subscriber.onError(new RuntimeException(signal[2]));
        default -> throw new IllegalStateException("unknown signal " + signal[0]);
      }
    }
  }
}
