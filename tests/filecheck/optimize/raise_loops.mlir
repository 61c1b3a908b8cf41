// RUN: pullback-opt %s -p raise-loops | filecheck %s
// RUN: pullback-opt %s -p raise-loops,first-order,find-products | filecheck %s --check-prefix PRODUCTS

!real = tensor<f64>
!int = tensor<i64>

// A total and a write to the trip's own element become a sum and a slice.
// CHECK-LABEL: func.func @squares(
// CHECK-NOT:     graph.for
// CHECK:         %[[BEFORE:.*]] = tsr.view %0[d0] to [999]
// CHECK:         %[[SQUARES:.*]] = tsr.mul %[[BEFORE]], %[[BEFORE]]
// CHECK:         tsr.sum %[[SQUARES]] {axes = [0]}
// CHECK:         tsr.set_at %1[d0 + 1] = %[[SQUARES]]
func.func @squares(%x: tensor<1000xf64>, %y: tensor<1000xf64>) -> (!real, tensor<1000xf64>) {
  %one = graph.constant dense<1> : !int
  %n = graph.constant dense<1000> : !int
  %zero = graph.constant dense<0.0> : !real
  %total, %out = graph.for %i = %one to %n (%t = %zero, %o = %y) : (!real, tensor<1000xf64>) {
    %k = tsr.sub %i, %one : (!int, !int) -> !int
    %v = tsr.view %x[%k] to [] : (tensor<1000xf64>, !int) -> !real
    %s = tsr.mul %v, %v : (!real, !real) -> !real
    %t2 = tsr.add %t, %s : (!real, !real) -> !real
    %o2 = tsr.set_at %o[%i] = %s : (tensor<1000xf64>, !real, !int) -> tensor<1000xf64>
    graph.yield %t2, %o2 : !real, tensor<1000xf64>
  }
  func.return %total, %out : !real, tensor<1000xf64>
}

// Here each trip reads what the one before has written.
// CHECK-LABEL: func.func @powers(
// CHECK:         graph.for
// CHECK:           tsr.set_at %{{.*}}[%{{.*}}] =
func.func @powers(%y: tensor<1000xf64>) -> tensor<1000xf64> {
  %one = graph.constant dense<1> : !int
  %n = graph.constant dense<1000> : !int
  %out = graph.for %i = %one to %n (%o = %y) : (tensor<1000xf64>) {
    %k = tsr.sub %i, %one : (!int, !int) -> !int
    %v = tsr.view %o[%k] to [] : (tensor<1000xf64>, !int) -> !real
    %s = tsr.mul %v, %v : (!real, !real) -> !real
    %o2 = tsr.set_at %o[%i] = %s : (tensor<1000xf64>, !real, !int) -> tensor<1000xf64>
    graph.yield %o2 : tensor<1000xf64>
  }
  func.return %out : tensor<1000xf64>
}

// PRODUCTS-LABEL: func.func @triple(
// PRODUCTS-NOT:     graph.for
// PRODUCTS:         tsr.contract {{.*}} -> tensor<30x30xf64>
// PRODUCTS-NOT:     tsr.sum
func.func @triple(%a: tensor<30x30xf64>, %b: tensor<30x30xf64>, %c: tensor<30x30xf64>) -> tensor<30x30xf64> {
  %zero = graph.constant dense<0> : !int
  %n = graph.constant dense<30> : !int
  %c1 = graph.for %i = %zero to %n (%ci = %c) : (tensor<30x30xf64>) {
    %c2 = graph.for %k = %zero to %n (%ck = %ci) : (tensor<30x30xf64>) {
      %c3 = graph.for %j = %zero to %n (%cj = %ck) : (tensor<30x30xf64>) {
        %x = tsr.view %a[%i, %k] to [] : (tensor<30x30xf64>, !int, !int) -> !real
        %y = tsr.view %b[%k, %j] to [] : (tensor<30x30xf64>, !int, !int) -> !real
        %p = tsr.mul %x, %y : (!real, !real) -> !real
        %next = tsr.add_at %cj[%i, %j] += %p : (tensor<30x30xf64>, !real, !int, !int) -> tensor<30x30xf64>
        graph.yield %next : tensor<30x30xf64>
      }
      graph.yield %c3 : tensor<30x30xf64>
    }
    graph.yield %c2 : tensor<30x30xf64>
  }
  func.return %c1 : tensor<30x30xf64>
}
