// RUN: pullback-opt %s -p 'differentiate{func=product}' | filecheck %s

!real = tensor<f64>
!int = tensor<i64>

func.func @product(%x: tensor<100xf64>) -> !real {
  %zero = graph.constant dense<0> : !int
  %one = graph.constant dense<1> : !int
  %n = graph.constant dense<100> : !int
  %unit = graph.constant dense<1.0> : !real
  %end:2 = graph.while (%i = %zero, %p = %unit) : (!int, !real) {
    %more = graph.less %i, %n : (!int, !int) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%i: !int, %p: !real) {
    %term = tsr.view %x[%i] to [] : (tensor<100xf64>, !int) -> !real
    %next = graph.multiply %p, %term : (!real, !real) -> !real
    %j = graph.add %i, %one : (!int, !int) -> !int
    graph.yield %j, %next : !int, !real
  }
  func.return %end#1 : !real
}

// The tape has its final size at once, and holds only the running product: x[i] is read again.
// CHECK:      func.func @product_grad(%[[X:[^:]*]]:
// CHECK:        graph.while {{.*}} : (tensor<i64>, tensor<f64>, tensor<100x1xf64>) {
// CHECK-NOT:      graph.if
// CHECK:          tsr.set_at

// The backward loop adds to one element of the total that it carries.
// CHECK:        graph.while
// CHECK:        } do ({{.*}}, %[[TOTAL:[^:]*]]: tensor<100xf64>) {
// CHECK:          tsr.view %[[X]][%[[I:.*]]] to []
// CHECK:          tsr.add_at %[[TOTAL]][%[[I]]] +=
// CHECK-NOT:  graph.data
